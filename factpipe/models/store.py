"""Model responses, as JSON under a hash of what was asked. They never expire."""

import json
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from filelock import FileLock
from sqlalchemy.dialects.sqlite import insert

from factpipe.errors import FactpipeError

_KEYS_AT_ONCE = 900
METADATA = sa.MetaData()
RESPONSES = sa.Table(
    "responses",
    METADATA,
    sa.Column("key", sa.String(64), primary_key=True),
    sa.Column("model", sa.Text, nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("response", sa.Text, nullable=False),
    sa.Column("stored_at", sa.DateTime, nullable=False),
)


def open_engine(path: Path) -> sa.Engine:
    path.parent.mkdir(parents=True, exist_ok=True)
    engine = sa.create_engine(sa.URL.create("sqlite", database=str(path)), connect_args={"timeout": 120})

    @sa.event.listens_for(engine, "connect")
    def _survive_a_killed_process(connection: Any, _: object) -> None:
        connection.execute("PRAGMA synchronous = NORMAL")

    try:
        with FileLock(path.with_suffix(".lock")), engine.begin() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            METADATA.create_all(connection)
    except sa.exc.DatabaseError as error:
        raise FactpipeError(f"{path} cannot be opened ({error.orig}). Restore it from a backup.") from None
    return engine


class ResponseStore:
    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine

    def get(self, keys: Iterable[str]) -> dict[str, Any]:
        wanted, found = list(keys), {}
        with self._engine.connect() as connection:
            for start in range(0, len(wanted), _KEYS_AT_ONCE):
                some = RESPONSES.c.key.in_(wanted[start : start + _KEYS_AT_ONCE])
                for key, response in connection.execute(sa.select(RESPONSES.c.key, RESPONSES.c.response).where(some)):
                    found[key] = json.loads(response)
        return found

    def put(self, model: str, kind: str, responses: Mapping[str, Any]) -> None:
        """Where two processes asked the same thing, the first answer stays."""
        now = datetime.now(UTC).replace(tzinfo=None)
        rows = [
            {"key": key, "model": model, "kind": kind, "response": json.dumps(response), "stored_at": now}
            for key, response in responses.items()
        ]
        if rows:
            with self._engine.begin() as connection:
                connection.execute(insert(RESPONSES).on_conflict_do_nothing(), rows)
