"""The classes that a plug-in builds on. See docs/plugins.md."""

from factpipe.models.hosted.provider import HttpProvider
from factpipe.models.messages import Request, Response, Usage
from factpipe.models.providers import Provider
from factpipe.schema.records.archive import Item
from factpipe.sources.base import Source
from factpipe.sources.files.columns import Columns
from factpipe.sources.files.preview import FilePreview
from factpipe.sources.items import ItemReader, ItemSource
from factpipe.systems.base import Answer, Baseline, Checker, Question
from factpipe.systems.reasoning import Conclusion, Episode, Reasoner, Turns

__all__ = [
    "Answer",
    "Baseline",
    "Checker",
    "Columns",
    "Conclusion",
    "Episode",
    "FilePreview",
    "HttpProvider",
    "Item",
    "ItemReader",
    "ItemSource",
    "Provider",
    "Question",
    "Reasoner",
    "Request",
    "Response",
    "Source",
    "Turns",
    "Usage",
]
