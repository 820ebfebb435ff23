"""The last error of each asset and language, until that is built."""

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from factpipe.schema.vocabulary import Asset
from factpipe.warehouse.store import SnapshotStore


class Setback(NamedTuple):
    asset: Asset
    language: str | None
    domains: list[str]
    cause: str


def _file(store: SnapshotStore, asset: Asset, language: str | None) -> Path:
    return store.folder / "errors" / f"{asset}.{language or 'all'}.json"


def record(store: SnapshotStore, setback: Setback) -> None:
    store.home.write(_file(store, setback.asset, setback.language), json.dumps(setback))


def clear(store: SnapshotStore, asset: Asset, language: str | None, domains: list[str]) -> None:
    for setback in setbacks(store):
        if setback[:2] == (asset, language):
            if left := [domain for domain in setback.domains if domain not in domains]:
                record(store, setback._replace(domains=left))
            else:
                _file(store, asset, language).unlink(missing_ok=True)


def setbacks(store: SnapshotStore) -> list[Setback]:
    found = []
    for path in sorted(store.folder.glob("errors/*.json")):
        with suppress(FileNotFoundError):
            found.append(Setback(*json.loads(path.read_bytes())))
    return found
