"""Snapshots as drops of one feed: whether a new one is whole, and whether new ones still come."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

import polars as pl

from factpipe.home import Home
from factpipe.stages.plan import RAW
from factpipe.tables import ITEMS, NOTE_STATUSES, NOTES, POSTS, Table
from factpipe.warehouse.manifest import Entry
from factpipe.warehouse.store import SnapshotStore, Tables, stored_snapshots

_WATCHED = (NOTES, NOTE_STATUSES, POSTS, ITEMS)
_ENOUGH_VALUES = 20
"""A column that held fewer may be empty by chance."""
Landed = tuple[SnapshotStore, Entry]


def feed_of(snapshot: str) -> str:
    """Drops of one feed differ only in their numbers, as notes-2025-05-08 and notes-2025-05-11 do."""
    return re.sub(r"[\W_]*\d[\d\W_]*", "", snapshot)


def in_order(snapshot: str) -> list[tuple[int, str]]:
    """So that drop-10 follows drop-9."""
    return [(int(number or 0), text) for number, text in re.findall(r"(\d*)(\D*)", snapshot)]


def landed_snapshots(home: Home) -> list[Landed]:
    """In the order in which they landed."""
    landed = [(store, raw) for store in stored_snapshots(home) if (raw := store.manifest().get(RAW))]
    return sorted(landed, key=lambda pair: pair[1].published_at)


def _scan(rows: object, table: Table[Any]) -> pl.LazyFrame:
    return pl.scan_parquet(rows, glob=False) if isinstance(rows, Path) else pl.LazyFrame(schema=table.schema)


def newest_day(tables: Tables) -> str | None:
    """Of any note or item. Dates that lie ahead are typing errors."""
    table, day = (NOTES, pl.col("created_at")) if NOTES in tables else (ITEMS, pl.coalesce("reviewed_at", "date"))
    now = datetime.now(UTC).replace(tzinfo=None)
    newest = _scan(tables[table], table).select(day.filter(day <= now).max()).collect().item()
    return newest and str(newest.date())


def _filled(frame: pl.LazyFrame, table: Table[Any]) -> dict[str, int]:
    def count(name: str) -> pl.Expr:
        column, kind = pl.col(name), table.schema[name]
        return (
            column.sum() if kind == pl.Boolean else (column.list.len() > 0).sum() if kind == pl.List else column.count()
        )

    return frame.select(pl.len().alias(""), *map(count, table.schema)).collect(engine="streaming").row(0, named=True)


def damage(home: Home, snapshot: str, source: str, tables: Tables, max_shrink: float) -> Iterator[str]:
    """How a drop that is not published yet falls short of its feed's previous one."""
    earlier = [
        (store, raw)
        for store, raw in landed_snapshots(home)
        if (feed_of(store.snapshot), raw.facts["source"]) == (feed_of(snapshot), source)
        and in_order(store.snapshot) < in_order(snapshot)
    ]
    if not earlier:
        return
    store, raw = max(earlier, key=lambda pair: in_order(pair[0].snapshot))
    for table in (table for table in _WATCHED if raw.rows(table.name)):
        before, now = _filled(store.scan(table, raw), table), _filled(_scan(tables.get(table), table), table)
        if now[""] < (1 - max_shrink) * before[""]:
            yield f"{table.name} shrank from {before['']:,} rows in {store.snapshot} to {now['']:,}"
        elif gone := [name for name, count in before.items() if count >= _ENOUGH_VALUES and not now[name]]:
            yield f"{table.name} has no {', '.join(gone)} any more, as it had in {store.snapshot}"


@dataclass(frozen=True)
class Freshness:
    snapshot: str
    newest: date
    days: int
    is_stalled: bool

    def __str__(self) -> str:
        verdict = "has stalled" if self.is_stalled else "is fresh"
        return f"The feed of {self.snapshot} {verdict}: its newest item is of {self.newest}, {self.days} days ago."


def freshness(home: Home, stale_after_days: int) -> Mapping[str, Freshness]:
    """By feed, for notes and reviews that came through the inbox. A feed that repeats itself has stalled too."""
    feeds: dict[str, Freshness] = {}
    for store, raw in landed_snapshots(home):
        if raw.facts["in_inbox"] and raw.facts["newest"] and raw.facts["source"] in ("notes", "claimreview"):
            newest, feed = date.fromisoformat(raw.facts["newest"]), feed_of(store.snapshot)
            days = (datetime.now(UTC).date() - newest).days
            if feed not in feeds or newest >= feeds[feed].newest:
                feeds[feed] = Freshness(store.snapshot, newest, days, days > stale_after_days)
    return feeds
