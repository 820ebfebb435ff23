"""Whether a feed's drops still bring new items."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime

from factpipe.home import Home
from factpipe.warehouse.feeds import feed_of, landed_snapshots
from factpipe.warehouse.slices import (
    ArchiveFacts,
)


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
        facts, feed = ArchiveFacts.of(raw), feed_of(store.snapshot)
        if facts.in_inbox and (newest := facts.newest) and facts.source in ("notes", "claimreview"):
            days = (datetime.now(UTC).date() - newest).days
            if feed not in feeds or newest >= feeds[feed].newest:
                feeds[feed] = Freshness(store.snapshot, newest, days, days > stale_after_days)
    return feeds
