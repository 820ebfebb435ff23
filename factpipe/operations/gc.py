"""Frees the files that nothing refers to and, on request, whole snapshots."""

import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from factpipe.errors import FactpipeError
from factpipe.home import SCRATCH_LOCK, Home
from factpipe.liveness import is_held
from factpipe.models.money.spend import read_spend
from factpipe.stages.feeds import feed_of, in_order
from factpipe.vocabulary import ASSETS
from factpipe.warehouse.store import SnapshotStore, stored_snapshots
from factpipe.warehouse.views import refresh_database

_SECONDS_TO_TAKE_A_LOCK = 60


def beyond_the_newest(home: Home, keep: int) -> list[str]:
    """Per feed, so that a daily feed cannot push out a data set that was run once."""
    feeds: dict[str, list[str]] = {}
    for store in stored_snapshots(home):
        feeds.setdefault(feed_of(store.snapshot), []).append(store.snapshot)
    return [name for names in feeds.values() for name in sorted(names, key=in_order)[:-keep]]


def collect(home: Home, snapshots: Sequence[str], archives: bool, dry_run: bool) -> dict[Path, int]:
    """What goes, with its size in bytes. Responses and spend always stay."""
    with home.gate():
        if any(map(is_held, home.at_work.glob("*"))):
            raise FactpipeError("A run is at work in this home. Try again when it has ended.")
        doomed = [*_abandoned(home), *(drop for name, drop in home.drops().items() if archives and name in snapshots)]
        for store in (SnapshotStore(home, path.name) for path in sorted(home.data.glob("*/"))):
            is_old = store.snapshot in snapshots
            doomed += [store.folder, home.report(store.snapshot).parent] if is_old else _unreferenced(store)
        sizes = {path: _size(path) for path in doomed if path.exists()}
        if dry_run:
            return sizes
        # The views first, so that a crash leaves none over a file that is gone.
        for name in snapshots:
            (home.data / name / "manifest.json").unlink(missing_ok=True)
        refresh_database(home, read_spend(home))
        for path in sizes:
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
        return sizes


def _unreferenced(store: SnapshotStore) -> Iterator[Path]:
    """With no manifest all files stay: it may have been moved away by mistake."""
    entries = store.manifest().slices.values()
    named = (name for e in entries for name in (*(t.file for t in e.tables.values()), *e.folders.values()) if name)
    used = {store.folder / name for name in named}
    for asset in ASSETS if entries else ():
        stored = (*store.folder.glob(f"{asset}/**/*.parquet"), *store.folder.glob(f"{asset}/**/bm25-*/meta.json"))
        yield from sorted({path.parent if path.suffix == ".json" else path for path in stored} - used)


def _abandoned(home: Home) -> Iterator[Path]:
    for folder in sorted(home.root.glob("tmp/tmp*")):
        with suppress(FileNotFoundError):
            lock = folder / SCRATCH_LOCK
            if not is_held(lock) and (lock.exists() or time.time() - folder.stat().st_mtime > _SECONDS_TO_TAKE_A_LOCK):
                yield folder


def _size(path: Path) -> int:
    return sum(file.lstat().st_size for file in (path, *path.rglob("*")) if file.is_file())
