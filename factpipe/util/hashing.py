"""Content hashes, for cache keys, ids and the manifest."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), default=str, check_circular=False).encode


def hash_value(value: object) -> str:
    return hashlib.sha256(_canonical(value).encode()).hexdigest()


def hash_each(shared: list[object], values: Iterable[object]) -> list[str]:
    """Return `hash_value([*shared, value])` for each value, encoding the shared part only once."""
    start = _canonical(shared)[:-1]
    return [hashlib.sha256(f"{start},{_canonical(value)}]".encode()).hexdigest() for value in values]


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
