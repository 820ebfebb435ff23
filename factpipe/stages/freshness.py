"""Whether a feed's drops still bring new items."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime

import polars as pl

from factpipe.home import Home
from factpipe.schema.tables import ITEMS, NOTES
from factpipe.stages.feeds import feed_of, landed_snapshots
from factpipe.warehouse.store import Tables


def newest_day(tables: Tables) -> str | None:
    """Of any note or item. Dates that lie ahead are typing errors."""
    table, day = (NOTES, pl.col("created_at")) if NOTES in tables else (ITEMS, pl.coalesce("reviewed_at", "date"))
    now = datetime.now(UTC).replace(tzinfo=None)
    newest = pl.scan_parquet(str(tables[table]), glob=False).select(day.filter(day <= now).max()).collect().item()
    return newest and str(newest.date())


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
