"""Retrieval that keeps a claim's own answer away from the system under test."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path

import polars as pl

from factpipe.evidence.bm25 import Bm25Index
from factpipe.records.benchmark import Document
from factpipe.text.near_copies import Shingles, is_near_copy, shingles


@dataclass(frozen=True)
class Embargo:
    """What may not be shown for one claim."""

    date: datetime | None
    """An undated claim gets no evidence, since none is known to precede it."""
    post_id: str | None = None
    texts: Sequence[str] = ()

    @cached_property
    def _shingles(self) -> list[Shingles]:
        return [shingles(text) for text in self.texts]

    def covers_url(self, url: str) -> bool:
        return bool(self.post_id) and self.post_id in url.split("?")[0].split("/")

    def covers(self, document: Document) -> bool:
        if (self.post_id and self.post_id == document.post_id) or self.covers_url(document.url or ""):
            return True
        own = shingles(document.text)
        return any(is_near_copy(own, withheld) for withheld in self._shingles)


class Library:
    def __init__(self, documents: pl.DataFrame, index: Path) -> None:
        self._documents = documents
        self._index = Bm25Index(index)

    def search(self, query: str, embargo: Embargo, count: int) -> list[Document]:
        found: list[Document] = []
        for row in self._index.search(query, embargo.date) if embargo.date else ():
            document = Document(**self._documents.row(row, named=True))
            if not embargo.covers(document):
                found.append(document)
                if len(found) == count:
                    break
        return found
