"""Keeps the last error of each asset and language, until that is built."""

import json
from contextlib import suppress
from typing import NamedTuple

from factpipe.warehouse.store import SnapshotStore


class StageFailure(NamedTuple):
    asset: str
    language: str | None
    domains: list[str]
    cause: str
    awaits_answers: bool = False


def record_failure(store: SnapshotStore, failure: StageFailure) -> None:
    """Store a failure, or remove the stored one if this has no cause."""
    path = store.folder / "errors" / f"{failure.asset}.{failure.language or 'all'}.json"
    store.home.write(path, json.dumps(failure)) if failure.cause else path.unlink(missing_ok=True)


def clear_failure(store: SnapshotStore, asset: str, language: str | None, domains: list[str]) -> None:
    for failure in stage_failures(store):
        if failure[:2] == (asset, language):
            left = [domain for domain in failure.domains if domain not in domains]
            record_failure(store, failure._replace(domains=left, cause=failure.cause if left else ""))


def stage_failures(store: SnapshotStore) -> list[StageFailure]:
    found = []
    for path in sorted(store.folder.glob("errors/*.json")):
        with suppress(FileNotFoundError, ValueError, TypeError):
            found.append(StageFailure(*json.loads(path.read_bytes())))
    return found
