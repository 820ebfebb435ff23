"""What a source adapter does. After `candidates`, no stage knows which source a row came from."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import polars as pl

from factpipe.config import Reading, Selection
from factpipe.schema.records.benchmark import Candidate, Document, Dropped
from factpipe.schema.tables import Table
from factpipe.schema.vocabulary import Label, StrategyName
from factpipe.sources.files.broken_rows import BrokenRows
from factpipe.sources.files.preview import FilePreview
from factpipe.sources.files.streams import DataFile
from factpipe.warehouse.manifest import Entry
from factpipe.warehouse.store import Rows, SnapshotStore

FilesByRole = Mapping[str, Sequence[DataFile]]
"""The files of an input, by what each holds."""


@dataclass(frozen=True)
class StagingArea:
    snapshot: str
    folder: Path
    """Scratch space for tables that are too large for memory."""


@dataclass
class LandedArchive:
    tables: dict[Table[Any], Rows] = field(default_factory=dict)
    dropped: list[Dropped] = field(default_factory=list)
    rows_read: int = 0
    """Counted as the rows leave their file, apart from those that are then kept and dropped."""
    labels: Sequence[Label] = ("supported", "refuted")

    def drop_all(self, ids: Iterable[str], reason: str) -> None:
        self.dropped += [Dropped(stage="raw_archive", item_id=item_id, reason=reason) for item_id in ids]

    def drop_broken(self, broken_rows: BrokenRows, reason: str) -> None:
        self.rows_read += broken_rows.rows_read
        for row in broken_rows.rows:
            place = f"{broken_rows.file.name}, {row.place}"
            detail = f"{place}: {row.cause}"
            self.dropped.append(
                Dropped(stage="raw_archive", item_id=row.item_id or place, reason=reason, detail=detail)
            )


@dataclass(frozen=True)
class SelectionRules:
    selection: Selection
    ratings: Mapping[str, Label]
    """The user's additions to the rating map."""


@dataclass(frozen=True)
class SelectedItems:
    candidates: pl.DataFrame
    rejected: pl.LazyFrame
    """`item_id` and `reason` for every other item."""
    items: int


@dataclass(frozen=True)
class PostText:
    text: str
    language: str | None


class Source(ABC):
    """A kind of archive. Most sources subclass `ItemSource`, which lands and selects for them."""

    description: ClassVar[str]
    strategy: ClassVar[StrategyName] = "published"
    priority: ClassVar[int] = 0
    """A file belongs to the source with the lowest number that recognises it."""

    def __init__(self, name: str) -> None:
        self.name = name

    def find_tables(self, root: Path, files: Sequence[DataFile]) -> FilesByRole | None:
        """Return the input's files by role, for a source that is told by its set of files and not by one."""
        return None

    def recognises(self, preview: FilePreview) -> bool:
        return False

    def roles(self, root: Path, own: Sequence[DataFile], others: Sequence[FilePreview]) -> FilesByRole:
        return {"items": own}

    @abstractmethod
    def land(self, roles: FilesByRole, staging: StagingArea, reading: Reading) -> LandedArchive:
        """Read the files into typed tables."""

    @abstractmethod
    def select(self, store: SnapshotStore, raw: Entry, rules: SelectionRules, staging: StagingArea) -> SelectedItems:
        """Divide the landed items into candidates and rejected ones."""

    def own_ratings(self, home: Path, reading: Reading) -> dict[str, Label]:
        """Return the user's additions to the rating map, for a source that has one."""
        return {}

    def documents(self, candidates: Sequence[Candidate]) -> list[Document]:
        """Return the evidence that the candidates themselves are."""
        return []
