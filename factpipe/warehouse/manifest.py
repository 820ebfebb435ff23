"""What a snapshot holds, and what each slice of it was made from."""

from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel

from factpipe.schema.vocabulary import Domain
from factpipe.util.saved import read_saved

FORMAT_VERSION = 1


class SliceKey(NamedTuple):
    asset: str
    language: str | None = None
    domain: Domain | None = None
    part: str | None = None
    """The system or model, for assets that are stored per system or model."""

    def __str__(self) -> str:
        return "/".join(name for name in self if name)


class Recipe(BaseModel):
    """Everything that decides a slice's content. While it is equal, the work is not redone."""

    code: int
    """The stage's version, raised whenever a change to the code changes its results."""
    upstream: dict[str, str] = {}
    """The digest of each slice that was read."""
    settings: dict[str, Any] = {}
    """Settings, models, and the hashes of prompts and input files."""


class StoredTable(BaseModel):
    file: str | None
    """Relative to the snapshot's folder. An empty table has none."""
    rows: int


class Entry(BaseModel):
    """One published slice: its recipe, its files and its counts."""

    key: SliceKey
    recipe: Recipe
    digest: str
    """A hash of the content, so that a rebuild with the same result leaves later slices valid."""
    tables: dict[str, StoredTable]
    folders: dict[str, str] = {}
    facts: dict[str, Any] = {}
    failures: int = 0
    """Model calls that failed. The next run tries those again."""
    first_failure: str | None = None
    expectations: int
    """How many expectations it passed before it was published."""
    rows_in: int | None = None
    rows_kept: int | None = None
    published_at: datetime
    factpipe: str

    def rows(self, table: str) -> int:
        return self.tables[table].rows if table in self.tables else 0


class Manifest(BaseModel):
    format: int = FORMAT_VERSION
    slices: dict[str, Entry] = {}

    @classmethod
    def read(cls, path: Path) -> "Manifest":
        advice = "Restore it from a backup, or move its folder away and run the snapshot again: no call is paid twice."
        try:
            return read_saved(path, cls, advice)
        except FileNotFoundError:
            return cls()

    def get(self, key: SliceKey) -> Entry | None:
        return self.slices.get(str(key))

    @property
    def languages(self) -> list[str]:
        return sorted({entry.key.language for entry in self.slices.values() if entry.key.language})

    def consistent(self) -> list[Entry]:
        """Return the slices whose inputs, all the way up, are still the ones that they were made from."""

        @cache
        def digest_if_sound(key: str) -> str | None:
            entry = self.slices.get(key)
            is_sound = entry and all(digest_if_sound(up) == was for up, was in entry.recipe.upstream.items())
            return entry.digest if entry and is_sound else None

        return [self.slices[key] for key in sorted(self.slices) if digest_if_sound(key)]
