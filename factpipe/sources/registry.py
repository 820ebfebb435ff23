"""The known sources, and which of them an input is."""

from pathlib import Path

from factpipe.errors import InputError
from factpipe.sources.base import Roles, Source
from factpipe.sources.files.streams import list_files
from factpipe.sources.notes.source import CommunityNotes
from factpipe.sources.supplied_evidence import is_evidence_file

SOURCES: dict[str, Source] = {source.name: source for source in (CommunityNotes(),)}


def detect_source(root: Path) -> tuple[Source, Roles]:
    files = list_files(root)
    evidence = [file for file in files if is_evidence_file(file)]
    for source in SOURCES.values():
        if roles := source.claim_files(root, [file for file in files if file not in evidence]):
            return source, {**roles, "evidence": evidence}
    found = ", ".join(file.name for file in files[:8]) or "no files"
    known = "; ".join(source.description for source in SOURCES.values())
    raise InputError(f"{root} is no archive that factpipe reads. It holds {found}. Expected: {known}.")
