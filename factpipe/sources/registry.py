"""The known sources, and which of them an input is."""

from pathlib import Path

from factpipe.sources.base import FilesByRole, Source
from factpipe.sources.claimreview.source import ClaimReview
from factpipe.sources.claims_table import ClaimsTable
from factpipe.sources.datasets.averitec import Averitec
from factpipe.sources.datasets.chef import Chef
from factpipe.sources.datasets.dejavu import ClaimReview2025Q4
from factpipe.sources.datasets.trendfact import TrendFact
from factpipe.sources.files.preview import FilePreview, preview_file
from factpipe.sources.files.streams import DataFile, list_files
from factpipe.sources.hot_lists import HotLists
from factpipe.sources.items import ItemSource
from factpipe.sources.notes.layout import find_tables
from factpipe.sources.notes.source import CommunityNotes
from factpipe.sources.supplied_evidence import is_evidence_file
from factpipe.util.errors import InputError, suggest

# A file belongs to the first of these that recognises it.
_BY_CONTENT: list[ItemSource] = [
    Averitec(),
    ClaimReview2025Q4(),
    TrendFact(),
    Chef(),
    ClaimReview(),
    HotLists(),
    ClaimsTable(),
]
_NOTES = CommunityNotes()
SOURCES: dict[str, Source] = {_NOTES.name: _NOTES, **{source.name: source for source in _BY_CONTENT}}


def detect_source(root: Path, named: str | None = None) -> tuple[Source, FilesByRole]:
    """The role `unread` holds the files that look like data, but that the source has no use for."""
    if named and named not in SOURCES:
        raise InputError(f'"{named}" is not a source. {suggest(named, SOURCES)}')
    files = list_files(root)
    evidence = [file for file in files if is_evidence_file(file) and len(files) > 1]
    rest = [file for file in files if file not in evidence]
    if named in (None, _NOTES.name) and (notes := find_tables(root, rest)):
        return _NOTES, {**notes, "evidence": evidence}

    previews = [preview for preview in map(preview_file, rest) if preview.form != "other"]
    found = _by_source(previews, named)
    if not found:
        held = ", ".join(file.name for file in files[:8]) or "no files"
        known = "; ".join(source.description for name, source in SOURCES.items() if named in (None, name))
        raise InputError(f"{root} is no archive that factpipe reads. It holds {held}. Expected: {known}.")
    if len(found) > 1:
        kinds = ", ".join(f"{name} ({own[0].name})" for name, own in found.items())
        raise InputError(f"{root} holds several sources: {kinds}. Run one at a time, or choose with --source.")
    (source,) = (source for source in _BY_CONTENT if source.name in found)
    roles = source.roles(root, found[source.name], [*previews, *map(preview_file, evidence)])
    used = {file for own in roles.values() for file in own}
    unread = [preview.file for preview in previews if preview.file not in used]
    return source, {**roles, "evidence": [file for file in evidence if file not in used], "unread": unread}


def _by_source(previews: list[FilePreview], named: str | None) -> dict[str, list[DataFile]]:
    found: dict[str, list[DataFile]] = {}
    for preview in previews:
        if name := next((source.name for source in _BY_CONTENT if source.recognises(preview)), None):
            found.setdefault(name, []).append(preview.file)
    if not named:
        return found
    # Where the name overrules what was detected, the source's own reader says what a file lacks.
    own = found.get(named) or [file for files in found.values() for file in files] or [g.file for g in previews]
    return {named: own} if own and named != _NOTES.name else {}
