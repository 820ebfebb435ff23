"""Finds each feed's newest drop and brings it into the inbox, whole or not at all."""

import shutil
from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from itertools import count
from pathlib import Path

import httpx2
from filelock import FileLock

from factpipe.home import Home
from factpipe.sources.fetch.download import ABSENT, download, version_of
from factpipe.sources.files.streams import list_files
from factpipe.sources.registry import detect_source
from factpipe.util.errors import FactpipeError, InputError
from factpipe.util.progress import log

DAYS_BACK = 14
_TIMEOUT = 10


class NoDropError(FactpipeError):
    pass


def fetch_archive(home: Home, kind: str, url: str, day: date | None = None) -> Path:
    today = datetime.now(UTC).date()
    if kind != "notes":
        name, file = (f"claimreview-{today}", "data.json") if kind == "claimreview" else ("averitec", "dev.json")
        if found := _into_inbox(home, name, kind, lambda folder: download(url, folder / file)):
            return found
        raise NoDropError(f"There is nothing at {url}.")
    days = [day] if day else [today - timedelta(days=back) for back in range(DAYS_BACK)]
    for tried in days:
        if found := _into_inbox(home, f"notes-{tried}", kind, _notes_of(f"{url.rstrip('/')}/{tried:%Y/%m/%d}")):
            return found
    raise NoDropError(f"{url} has no whole archive for {day or f'the last {DAYS_BACK} days'}.")


def _notes_of(base: str) -> Callable[[Path], bool]:
    """The ratings, by far the largest table, are not needed."""

    def shard(folder: Path, table: str, number: int) -> bool:
        names = [f"{table}-{number:05}.{suffix}" for suffix in ("zip", "tsv")]
        is_there = any((folder / name).exists() for name in names)
        return is_there or any(download(f"{base}/{table}/{name}", folder / name) for name in names)

    def shards(folder: Path, table: str) -> int:
        return next(number for number in count() if not shard(folder, table, number))

    return lambda folder: all(shards(folder, table) for table in ("notes", "noteStatusHistory"))


def _into_inbox(home: Home, name: str, kind: str, fill: Callable[[Path], bool]) -> Path | None:
    target, staging = home.inbox / name, home.root / "downloads" / name
    staging.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(staging.parent / ".lock"):
        if target.exists():
            log.info("%s is in the inbox already.", name)
            return target
        staging.mkdir(exist_ok=True)
        if not fill(staging):
            with suppress(OSError):
                staging.rmdir()
            return None
        try:
            _verify(staging, kind)
        except InputError as error:
            shutil.rmtree(staging)
            raise FactpipeError(
                f"What the server sent is no whole {kind} archive, and was discarded: {error}"
            ) from None
        home.inbox.mkdir(exist_ok=True)
        return staging.rename(target)


def _verify(folder: Path, kind: str) -> None:
    """A server may send an error page with the status 200, or end early without saying how much was to come."""
    source, _ = detect_source(folder)
    if source.name != kind:
        raise InputError(f"it looks like {source.description}.")
    for file in list_files(folder):
        if file.head(500).lstrip().startswith(b"<"):
            raise InputError(f"{file.name} is a web page.")
        with file.open() as stream:
            if file.name.endswith(".json"):
                _parse_to_the_end(stream, file.name)
            while stream.read(2**22):
                pass


def _parse_to_the_end(stream: object, name: str) -> None:
    import ijson

    try:
        next(ijson.items(stream, "no such key"), None)
    except (ijson.JSONError, UnicodeError):
        raise InputError(f"{name} is cut short or damaged.") from None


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
