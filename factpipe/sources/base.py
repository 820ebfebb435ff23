"""What a source adapter does. After `candidates`, no stage knows which source a row came from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import polars as pl

from factpipe.config import Reading, Selection
from factpipe.records.benchmark import Candidate, Document, Dropped
from factpipe.sources.files.breakage import Breakage
from factpipe.sources.files.streams import DataFile
from factpipe.tables import Table
from factpipe.vocabulary import Label
from factpipe.warehouse.manifest import Entry
from factpipe.warehouse.store import Rows, SnapshotStore

Roles = Mapping[str, Sequence[DataFile]]
"""The files of an input, by what each holds."""


@dataclass(frozen=True)
class Staging:
    snapshot: str
    folder: Path
    """Scratch space for tables that are too large for memory."""


@dataclass
class Landed:
    tables: dict[Table[Any], Rows] = field(default_factory=dict)
    dropped: list[Dropped] = field(default_factory=list)
    rows_read: int = 0

    def drop_broken(self, breakage: Breakage, reason: str) -> None:
        self.rows_read += len(breakage.rows)
        for row in breakage.rows:
            place = f"{breakage.file.name}, {row.place}"
            detail = f"{place}: {row.cause}"
            self.dropped.append(
                Dropped(stage="raw_archive", item_id=row.item_id or place, reason=reason, detail=detail)
            )


@dataclass(frozen=True)
class Selected:
    candidates: pl.DataFrame
    rejected: pl.LazyFrame
    """`item_id` and `reason` for every other item."""
    items: int


@dataclass(frozen=True)
class Context:
    text: str
    language: str | None


class Source(Protocol):
    name: str
    description: str
    labels: tuple[Label, ...]

    def claim_files(self, root: Path, files: Sequence[DataFile]) -> Roles | None:
        """The files that it would read, or None if the input is not of its kind."""

    def land(self, roles: Roles, staging: Staging, reading: Reading) -> Landed: ...

    def select(self, store: SnapshotStore, raw: Entry, selection: Selection, staging: Staging) -> Selected: ...

    def contexts(self, store: SnapshotStore, raw: Entry, candidates: Sequence[Candidate]) -> dict[str, Context]:
        """By item id, for the candidates that have one."""

    def documents(self, candidates: Sequence[Candidate]) -> list[Document]:
        """The evidence that the source itself brings."""
