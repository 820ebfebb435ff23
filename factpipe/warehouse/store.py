"""Publishing and reading slices.

A data file is named after its content and never replaced: DuckDB can return wrong rows, with no
error, when a file is renamed over one that it has open.
"""

import os
import shlex
import shutil
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow.parquet as pq
from filelock import FileLock

from factpipe import __version__
from factpipe.home import Home
from factpipe.schema.tables import CANDIDATES, DROPPED, FAILURES, R, Table
from factpipe.util.errors import DamageError, FactpipeError
from factpipe.util.hashing import hash_file, hash_value
from factpipe.util.progress import log
from factpipe.warehouse.integrity import Depth, damaged_in, folder_hashes, has_its_hash, is_whole
from factpipe.warehouse.manifest import Entry, Manifest, Recipe, SliceKey, StoredTable
from factpipe.warehouse.names import feed_of
from factpipe.warehouse.sharing import difference, scan_files, scan_shared
from factpipe.warehouse.slices import CANDIDATES_KEY, RAW, ArchiveFacts, Facts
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
    shareable: Collection[Table[Any]] = ()
    """Tables that the last drop may mostly hold too. Their order is lost, except that candidates are sorted by id."""


@dataclass(frozen=True)
class SnapshotStore:
    home: Home
    snapshot: str

    @cached_property
    def folder(self) -> Path:
        return self.home.data / self.snapshot

    def manifest(self) -> Manifest:
        return Manifest.read(self._manifest_file)

    @cached_property
    def _manifest_file(self) -> Path:
        return self.folder / "manifest.json"

    def stored(self, table: Table[Any], entries: Iterable[Entry]) -> list[StoredTable]:
        """Return where these slices keep a table. Raises DamageError for a file that is not as it was published."""
        found = []
        for entry in entries:
            if (stored := entry.tables.get(table.name)) and stored.rows:
                found.append(stored)
                for path in (self.folder / name for name in stored.files):
                    if not is_whole(path, entry.published_at, "small"):
                        raise DamageError(self.describe_damage(path, entry))
        return found

    def index(self, name: str, entry: Entry) -> Path:
        """Return one of a slice's folders, after checking it as `stored` does."""
        folder = self.folder / entry.folders[name]
        for path in damaged_in(folder, entry.folder_hashes.get(name), entry.published_at, "small"):
            raise DamageError(self.describe_damage(path, entry))
        return folder

    def damaged(self, entry: Entry, depth: Depth = "quick") -> list[Path]:
        """Return the slice's files that are gone or changed."""
        files = (self.folder / name for name in entry.files)
        found = [path for path in files if not is_whole(path, entry.published_at, depth)]
        for name, folder in entry.folders.items():
            found += damaged_in(self.folder / folder, entry.folder_hashes.get(name), entry.published_at, depth)
        return found

    def sound(self, entries: Iterable[Entry]) -> list[Entry]:
        """Return the undamaged slices and warn of the rest, so that work on another snapshot can go on."""
        found = [(entry, self.damaged(entry, "small")) for entry in entries]
        for entry, paths in (own for own in found if own[1]):
            log.warning("%s Until then, other snapshots do without it.", self.describe_damage(paths[0], entry))
        return [entry for entry, paths in found if not paths]

    def describe_damage(self, path: Path, entry: Entry) -> str:
        name, raw = shlex.quote(self.snapshot), self.manifest().get(RAW)
        if entry.key.language:
            command = f"backfill --language {entry.key.language} --snapshot {name}"
        else:
            command = f"run {shlex.quote(ArchiveFacts.of(raw).path) if raw else 'ARCHIVE'} --snapshot {name}"
            limit = (candidates := self.manifest().get(CANDIDATES_KEY)) and candidates.recipe.settings.get("limit")
            command += f" --limit {limit}" if limit else ""
        state = "is damaged" if path.exists() else "is missing"
        return f"{path} {state}. `factpipe {command}` mends it, and pays for no stored answer again."

    def scan(self, table: Table[Any], *entries: Entry) -> pl.LazyFrame:
        if not (found := self.stored(table, entries)):
            return pl.LazyFrame(schema=table.schema)
        if not any(own.shared for own in found):
            return scan_files(table, [self.folder / name for own in found for name in own.row_files])
        return pl.concat(self._scan_one(table, own) for own in found)

    def _scan_one(self, table: Table[Any], stored: StoredTable) -> pl.LazyFrame:
        paths = [self.folder / name for name in stored.row_files]
        rows = scan_shared(table, paths, self.folder / stored.gone if stored.gone else None)
        return rows.sort(table.key) if stored.shared and table is CANDIDATES else rows

    def previous(self, key: SliceKey) -> tuple["SnapshotStore", Entry] | None:
        """Return this slice of the snapshot that is likeliest to be alike: the feed's latest, or else the home's."""
        others = (store for store in snapshots_and_faults(self.home)[0] if store != self)
        found = [(store, entry) for store in others if (entry := store.manifest().get(key))]
        found.sort(key=lambda own: (feed_of(own[0].snapshot) == feed_of(self.snapshot), own[1].published_at))
        return next((own for own in reversed(found) if not own[0].damaged(own[1], "small")), None)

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
            previous = self.previous(key) if output.shareable else None
            tables = {table.name: StoredTable(file=None, rows=0) for table in counts}
            for table, path in files.items():
                stored = table in output.shareable and previous and self._share(key, table, path, *previous)
                stored = stored or StoredTable(file=self._move_in(path, key, names[table]), rows=0)
                tables[table.name] = stored.model_copy(update={"rows": counts[table], "columns": len(table.columns)})
        # Of the rows themselves, however they are stored.
        kept = {t.name: f"{key}/{names[t]}" if t in names else None for t in counts if t not in (DROPPED, FAILURES)}
        digest = hash_value(kept)[:20]
        before, folders = self.manifest().get(key), {}
        for name, path in output.folders.items():
            folders[name] = self._move_in(
                path, key, f"{name}-{hash_value([digest, recipe.code, recipe.upstream])[:20]}"
            )
        entry = Entry(
            key=key,
            recipe=recipe,
            digest=digest,
            tables=tables,
            folders=folders,
            folder_hashes={name: folder_hashes(self.folder / folder) for name, folder in folders.items()},
            facts=output.facts.model_dump(mode="json", exclude_unset=True) if output.facts else {},
            failures=len(output.failures),
            first_failure=next(iter(output.failures), None),
            expectations=expectations,
            rows_in=output.rows_in,
            rows_kept=output.rows_kept,
            published_at=datetime.now(UTC),
            factpipe=__version__,
        )
        # An archive that is only mended keeps its place in the order in which the snapshots landed.
        if key == RAW and before and (before.recipe, before.digest) == (recipe, digest):
            entry.published_at = before.published_at
        self._change(lambda slices: slices | {str(key): entry})
        return entry

    def _share(
        self, key: SliceKey, table: Table[Any], staged: Path, other: "SnapshotStore", entry: Entry
    ) -> StoredTable | None:
        earlier = [other.folder / name for own in other.stored(table, [entry]) for name in own.row_files]
        if not earlier or not (found := difference(table, staged, earlier)):
            return None
        links = [staged.with_name(path.name) for path in found.shared]
        try:
            for path, link in zip(found.shared, links, strict=True):
                os.link(path, link)
        except OSError:
            # The disk has no hard links.
            return None
        new, gone = (
            path and self._move_in(path, key, f"{table.name}{kind}-{_synced_hash(path)[:20]}.parquet")
            for path, kind in ((found.new, ""), (found.gone, ".gone"))
        )
        return StoredTable(file=new, rows=0, gone=gone, shared=[self._move_in(own, key, own.name) for own in links])

    def forget(self, chosen: Callable[[Entry], bool]) -> None:
        if any(map(chosen, self.manifest().slices.values())):
            self._change(lambda slices: {key: entry for key, entry in slices.items() if not chosen(entry)})

    def _change(self, changed: Callable[[dict[str, Entry]], dict[str, Entry]]) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder / "manifest.lock"):
            manifest = Manifest.model_construct(slices=changed(self.manifest().slices))
            self.home.write(self.folder / "manifest.json", manifest.to_json())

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
            # A damaged file would block its own replacement.
            if target.is_file() and not has_its_hash(target):
                target.unlink()
            elif target.is_dir() and not self._vouches_for(target, key):
                shutil.rmtree(target)
            if not target.exists():
                staged.rename(target)
        return f"{key}/{name}"

    def _vouches_for(self, folder: Path, key: SliceKey) -> bool:
        """Whether the manifest names this folder, and it is whole."""
        entry = self.manifest().get(key)
        is_named = entry and any(self.folder / own == folder for own in entry.folders.values())
        return bool(entry and is_named and not any(folder in (p, p.parent) for p in self.damaged(entry, "full")))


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
    """Return the snapshots whose manifest can be read, and warn of the others."""
    stores, faults = snapshots_and_faults(home)
    for name, fault in faults.items():
        log.warning("%s Until then, %s is left out.", fault, name)
    return stores


def snapshots_and_faults(home: Home) -> tuple[list[SnapshotStore], dict[str, str]]:
    stores, faults = [], {}
    for store in (SnapshotStore(home, path.name) for path in sorted(home.data.glob("*/"))):
        try:
            if store.manifest().slices or (store.folder / "manifest.json").exists():
                stores.append(store)
            elif (store.folder / CANDIDATES_KEY.asset).exists():
                faults[store.snapshot] = f"{store.folder / 'manifest.json'} is missing. Run the snapshot again."
        except FactpipeError as error:
            faults[store.snapshot] = str(error)
    return stores, faults
