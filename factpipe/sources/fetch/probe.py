"""Asks whether a feed has a new drop, without downloading it."""

from collections.abc import Collection
from datetime import UTC, date, datetime, timedelta

import httpx2

from factpipe.home import Home
from factpipe.sources.fetch.archives import DAYS_BACK, NoDropError
from factpipe.sources.fetch.download import ABSENT, version_of

_TIMEOUT = 10


def _headers(url: str) -> httpx2.Headers | None:
    try:
        with httpx2.stream("GET", url, timeout=_TIMEOUT, follow_redirects=True) as reply:
            if reply.status_code in ABSENT:
                return None
            return reply.raise_for_status().headers
    except httpx2.HTTPError as error:
        raise NoDropError(f"{url} cannot be reached: {type(error).__name__}: {str(error)[:100]}") from None


def new_notes_day(url: str, known: Collection[str]) -> date:
    """The newest day that has both tables. `known` are the snapshots that the home has."""
    today = datetime.now(UTC).date()
    for day in (today - timedelta(days=back) for back in range(DAYS_BACK)):
        if f"notes-{day}" in known:
            raise NoDropError(f"X has published no archive since that of {day}.")
        tables = (f"{url.rstrip('/')}/{day:%Y/%m/%d}/{name}/{name}-00000" for name in ("notes", "noteStatusHistory"))
        if all(any(_headers(f"{table}.{suffix}") is not None for suffix in ("zip", "tsv")) for table in tables):
            return day
    raise NoDropError(f"{url} has no whole archive for the last {DAYS_BACK} days.")


def new_feed_version(home: Home, url: str) -> str:
    """The server's name for the file as it is now; today's date where it gives none."""
    if (headers := _headers(url)) is None:
        raise NoDropError(f"There is nothing at {url}.")
    version = version_of(headers) or str(datetime.now(UTC).date())
    if home.feed_version.exists() and home.feed_version.read_text("utf-8") == version:
        raise NoDropError("The ClaimReview feed has not changed since it was last fetched.")
    return version
