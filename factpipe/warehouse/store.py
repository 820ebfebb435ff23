"""Publishing and reading slices.

A data file is named after its content and never replaced: DuckDB can return wrong rows, with no
error, when a file is renamed over one that it has open.
"""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow.parquet as pq
from filelock import FileLock

from factpipe import __version__
from factpipe.home import Home
from factpipe.schema.tables import DROPPED, FAILURES, R, Table
from factpipe.util.errors import FactpipeError
from factpipe.util.hashing import hash_file, hash_value
from factpipe.warehouse.manifest import Entry, Manifest, Recipe, SliceKey, StoredTable
from factpipe.warehouse.slices import Facts
from factpipe.warehouse.validation import InvalidSliceError, validate

Rows = Sequence[Any] | pl.DataFrame | Path
"""Records, a frame, or for a table too large for memory a staged Parquet file."""
Tables = Mapping[Table[Any], Rows]


@dataclass
class Output:
    """What a stage made for one slice."""

    tables: Tables
    rows_in: int | None = None
    rows_kept: int = 0
    """With the rows in `dropped` and `failures`, these must add up to `rows_in`."""
    folders: Mapping[str, Path] = field(default_factory=dict)
    """Staged folders that are derived from the tables, such as a search index."""
    facts: Facts | None = None
    failures: Sequence[str] = ()
    """The cause of each model call that failed."""


@dataclass(frozen=True)
class SnapshotStore:
    home: Home
    snapshot: str

    @property
    def folder(self) -> Path:
        return self.home.data / self.snapshot

    def manifest(self) -> Manifest:
        return Manifest.read(self.folder / "manifest.json")

    def files(self, table: Table[Any], entries: Iterable[Entry]) -> list[Path]:
        stored = (entry.tables.get(table.name) for entry in entries)
        paths = [self.folder / table.file for table in stored if table and table.file]
        for path in paths:
            if not path.exists():
                raise FactpipeError(
                    f"{path} is missing. Restore it from a backup, mend its language with `factpipe backfill`, or "
                    f"move {self.folder} away and run the snapshot again: stored model responses will be reused."
                )
        return paths

    def scan(self, table: Table[Any], *entries: Entry) -> pl.LazyFrame:
        if not (paths := self.files(table, entries)):
            return pl.LazyFrame(schema=table.schema)
        return pl.scan_parquet(
            paths,
            glob=False,
            hive_partitioning=False,
            schema=table.schema,
            missing_columns="insert",
            extra_columns="ignore",
        )

    def read(self, table: Table[R], *entries: Entry, where: pl.Expr | bool = True) -> list[R]:
        return table.rows(self.scan(table, *entries).filter(where).collect())

    def publish(self, key: SliceKey, recipe: Recipe, output: Output) -> Entry:
        """Validate, move the files into place, then swap the manifest's entry."""
        with self.home.scratch() as scratch:
            staged = {table: self._stage(table, rows, scratch) for table, rows in output.tables.items()}
            counts = {table: pq.read_metadata(path).num_rows if path else 0 for table, path in staged.items()}
            _check_accounting(key, output, counts.get(DROPPED, 0) + counts.get(FAILURES, 0))
            files = {table: path for table, path in staged.items() if path}
            with ThreadPoolExecutor(2) as pool:
                hashes = pool.map(_synced_hash, files.values())
                expectations = sum(validate(table, path) for table, path in files.items())
                names = {t: f"{t.name}-{sha256[:20]}.parquet" for t, sha256 in zip(files, hashes, strict=True)}
            moved = {table: self._move_in(path, key, names[table]) for table, path in files.items()}
        tables = {table.name: StoredTable(file=moved.get(table), rows=count) for table, count in counts.items()}
        kept = {name: table.file for name, table in tables.items() if name not in (DROPPED.name, FAILURES.name)}
        digest = hash_value(kept)[:20]
        entry = Entry(
            key=key,
            recipe=recipe,
            digest=digest,
            tables=tables,
            folders={
                name: self._move_in(path, key, f"{name}-{hash_value([digest, recipe.code, recipe.upstream])[:20]}")
                for name, path in output.folders.items()
            },
            facts=output.facts.model_dump(mode="json", exclude_unset=True) if output.facts else {},
            failures=len(output.failures),
            first_failure=next(iter(output.failures), None),
            expectations=expectations,
            rows_in=output.rows_in,
            rows_kept=output.rows_kept,
            published_at=datetime.now(UTC),
            factpipe=__version__,
        )
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder / "manifest.lock"):
            manifest = self.manifest()
            manifest.slices[str(key)] = entry
            self.home.write(self.folder / "manifest.json", manifest.model_dump_json())
        return entry

    def forget_damaged(self, chosen: Callable[[SliceKey], bool]) -> None:
        """Take the chosen slices whose files are gone or changed out of the manifest, so that they are built anew."""
        self.forget(lambda entry: chosen(entry.key) and not self._is_whole(entry))

    def forget(self, chosen: Callable[[Entry], bool]) -> None:
        with FileLock(self.folder / "manifest.lock"):
            manifest = self.manifest()
            lost = [key for key, entry in manifest.slices.items() if chosen(entry)]
            if lost:
                manifest.slices = {key: entry for key, entry in manifest.slices.items() if key not in lost}
                self.home.write(self.folder / "manifest.json", manifest.model_dump_json())

    def _is_whole(self, entry: Entry) -> bool:
        """Whether all the entry's files are intact. A changed one is deleted, as it would block its replacement."""
        files = [self.folder / table.file for table in entry.tables.values() if table.file]
        for path in files:
            if path.exists() and not path.stem.endswith(hash_file(path)[:20]):
                path.unlink()
        return all(path.exists() for path in (*files, *(self.folder / name for name in entry.folders.values())))

    def _stage(self, table: Table[Any], rows: Rows, scratch: Path) -> Path | None:
        if isinstance(rows, Path):
            return rows if pq.read_metadata(rows).num_rows else None
        if not len(rows):
            return None
        frame = rows if isinstance(rows, pl.DataFrame) else table.frame(rows)
        path = scratch / f"{table.name}.parquet"
        # Through memory, since polars can report a full disk as a fault in the Parquet format.
        frame.select(pl.lit(self.snapshot).alias("snapshot"), pl.all()).rechunk().write_parquet(content := BytesIO())
        path.write_bytes(content.getbuffer())
        return path

    def _move_in(self, staged: Path, key: SliceKey, name: str) -> str:
        target = self.folder / str(key) / name
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder / "manifest.lock"):
            if not target.exists():
                staged.rename(target)
        return f"{key}/{name}"


def _synced_hash(path: Path) -> str:
    with path.open("rb+") as file:
        os.fsync(file.fileno())
    return hash_file(path)


def _check_accounting(key: SliceKey, output: Output, dropped: int) -> None:
    if output.rows_in is not None and output.rows_in != output.rows_kept + dropped:
        raise InvalidSliceError(
            "rows_accounted_for",
            f"{key}: {output.rows_in} rows came in, but {output.rows_kept} were kept and {dropped} left out.",
        )


def stored_snapshots(home: Home) -> list[SnapshotStore]:
    return [SnapshotStore(home, path.parent.name) for path in sorted(home.data.glob("*/manifest.json"))]
