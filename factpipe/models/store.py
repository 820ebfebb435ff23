"""The home's one SQL store: model responses under a hash of what was asked, and what was spent on them."""

import json
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from filelock import FileLock

from factpipe.errors import FactpipeError
from factpipe.models.messages import Usage

_KEYS_AT_ONCE = 900
_METADATA = sa.MetaData()
RESPONSES = sa.Table(
    "responses",
    _METADATA,
    sa.Column("key", sa.String(64), primary_key=True),
    sa.Column("model", sa.Text, nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("response", sa.Text, nullable=False),
    sa.Column("stored_at", sa.DateTime, nullable=False),
)
CALLS = sa.Table(
    "calls",
    _METADATA,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("open_key", sa.String(64), unique=True, comment="The request's key, while the call is in flight."),
    sa.Column("owner", sa.Text, comment="The process that is making it."),
    sa.Column("batch", sa.Text, index=True),
    sa.Column("snapshot", sa.Text),
    sa.Column("stage", sa.Text, nullable=False),
    sa.Column("task", sa.Text, nullable=False),
    sa.Column("model", sa.Text, nullable=False),
    sa.Column("served_model", sa.Text),
    sa.Column("day", sa.String(10), nullable=False),
    sa.Column("status", sa.Text, nullable=False, index=True),
    sa.Column("nanodollars", sa.BigInteger),
    sa.Column("seconds", sa.Float),
    *(sa.Column(name, sa.BigInteger) for name in Usage.model_fields),
    sqlite_autoincrement=True,
)
TOTALS = sa.Table(
    "totals",
    _METADATA,
    sa.Column("scope", sa.Text, primary_key=True),
    sa.Column("nanodollars", sa.BigInteger, nullable=False),
)
BATCHES = sa.Table(
    "batches",
    _METADATA,
    sa.Column("token", sa.Text, primary_key=True),
    sa.Column("identity", sa.String(64), nullable=False),
    sa.Column("provider_id", sa.Text, comment="Null until the provider has confirmed the batch."),
    sa.Column("size", sa.Integer, nullable=False),
    sa.Column("started", sa.Float, nullable=False),
    sa.Column("ended", sa.Boolean, nullable=False),
)
_PUT = "INSERT INTO responses VALUES (:key, :model, :kind, :response, :stored_at) ON CONFLICT DO NOTHING"
_GET = sa.select(RESPONSES.c.key, RESPONSES.c.response).where(RESPONSES.c.key.in_(sa.bindparam("keys")))


def run(connection: sa.Connection, statement: str, **values: object) -> Any:
    """Straight on the driver, for the statements of every call: SQLAlchemy would take a quarter of its time."""
    cursor = connection.connection.cursor()
    cursor.execute(statement, values)
    return cursor


class Store:
    """One connection, shared by a process's threads: they queue on a lock far faster than on SQLite's."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.RLock()
        self._connection: sa.Connection | None = None

    def _connect(self) -> sa.Connection:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        options = {"timeout": 120, "check_same_thread": False, "isolation_level": None}
        engine = sa.create_engine(sa.URL.create("sqlite", database=str(self.path)), connect_args=options)
        try:
            with FileLock(self.path.with_suffix(".lock")):
                connection = engine.connect()
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
                connection.exec_driver_sql("PRAGMA synchronous = NORMAL")
                _METADATA.create_all(connection)
                connection.commit()
        except sa.exc.DatabaseError as error:
            raise FactpipeError(f"{self.path} cannot be opened ({error.orig}). Restore it from a backup.") from None
        return connection

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        with self._lock:
            self._connection = self._connection or self._connect()
            with self._connection.begin():
                yield self._connection

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """No other process writes meanwhile, so what is read inside still holds when it commits."""
        with self.reading() as connection:
            run(connection, "BEGIN IMMEDIATE")
            yield connection

    def get(self, keys: Iterable[str]) -> dict[str, Any]:
        with self.reading() as connection:
            wanted = list(keys)
            return {
                key: json.loads(response)
                for start in range(0, len(wanted), _KEYS_AT_ONCE)
                for key, response in connection.execute(_GET, {"keys": wanted[start : start + _KEYS_AT_ONCE]})
            }

    def put(self, connection: sa.Connection, model: str, kind: str, responses: Mapping[str, Any]) -> None:
        """Errors are left out, so that the next run tries again. The first answer to a key stays for good."""
        now = datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S.%f")
        rows = [
            {"key": key, "model": model, "kind": kind, "response": json.dumps(response), "stored_at": now}
            for key, response in responses.items()
            if response.get("outcome") != "error"
        ]
        if rows:
            connection.connection.cursor().executemany(_PUT, rows)
