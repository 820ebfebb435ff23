"""Snapshots as drops of one feed."""

import re

from factpipe.home import Home
from factpipe.warehouse.manifest import Entry
from factpipe.warehouse.slices import (
    RAW,
)
from factpipe.warehouse.store import SnapshotStore, stored_snapshots


def feed_of(snapshot: str) -> str:
    """Drops of one feed differ only in their numbers, as notes-2025-05-08 and notes-2025-05-11 do."""
    return re.sub(r"[\W_]*\d[\d\W_]*", "", snapshot)


def in_order(snapshot: str) -> list[tuple[int, str]]:
    """So that drop-10 follows drop-9."""
    return [(int(number or 0), text) for number, text in re.findall(r"(\d*)(\D*)", snapshot)]


def landed_snapshots(home: Home) -> list[tuple[SnapshotStore, Entry]]:
    """In the order in which they landed."""
    landed = [(store, raw) for store in stored_snapshots(home) if (raw := store.manifest().get(RAW))]
    return sorted(landed, key=lambda pair: pair[1].published_at)
