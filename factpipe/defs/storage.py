"""Dagster's SQLite storage in the same files, with its connections kept open.

Dagster makes a new engine for each statement, and loads all its migrations for each run. That would be a quarter of
a refresh.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from dagster._core.storage.event_log.sqlite.sqlite_event_log import INDEX_SHARD_NAME, SqliteEventLogStorage
from dagster._core.storage.runs.sqlite.sqlite_run_storage import SqliteRunStorage
from dagster._core.storage.sqlite import SQLITE_BUSY_TIMEOUT_SECONDS

from factpipe.util.errors import InputError

_STORAGE_KEYS = ("storage", "run_storage", "event_log_storage", "schedule_storage")


def storage_overrides(folder: Path, settings: dict[str, Any]) -> dict[str, Any]:
    """Return the instance settings that choose these classes, unless the user has chosen a storage."""
    if any(key in settings for key in _STORAGE_KEYS):
        return {}
    # Dagster puts the path into a URL as it is, and would then write to another place.
    if sa.make_url(f"sqlite:///{folder}").database != str(folder):
        raise InputError(f'Dagster would misread the "?" or "%" in {folder.parent}. Rename the folder that has it.')
    places = {"run_storage": (Runs, "history"), "event_log_storage": (Events, "history/runs")}
    return {
        key: {"module": __name__, "class": kind.__name__, "config": {"base_dir": str(folder / place)}}
        for key, (kind, place) in places.items()
    }


def _open(path: str) -> sqlite3.Connection:
    connection = sqlite3.connect(path, SQLITE_BUSY_TIMEOUT_SECONDS, check_same_thread=False)
    # With a write-ahead log, a power cut can then lose the last events, but cannot harm the file.
    connection.execute("PRAGMA synchronous = NORMAL")
    return connection


class _Database:
    """One file at a time. Its compiled statements serve the next file too."""

    def __init__(self) -> None:
        self._path = ""
        self.engine = sa.create_engine("sqlite://", creator=lambda: _open(self._path), poolclass=sa.QueuePool)

    def at(self, path: str) -> sa.Engine:
        if path != self._path:
            self.engine.dispose()
            self._path = path
        return self.engine


class Runs(SqliteRunStorage):
    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        self._database = _Database()
        super().__init__(*arguments, **keywords)

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> "Runs":
        return cls.from_local(inst_data=inst_data, **config_value)

    @contextmanager
    def connect(self) -> Iterator[sa.Connection]:
        with self._database.at(self._conn_string.removeprefix("sqlite:///")).begin() as connection:
            yield connection

    def dispose(self) -> None:
        self._database.engine.dispose()
        super().dispose()


class Events(SqliteEventLogStorage):
    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        self._index, self._run = _Database(), _Database()
        super().__init__(*arguments, **keywords)

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> "Events":
        return cls(inst_data=inst_data, **config_value)

    @contextmanager
    def _connect(self, shard: str) -> Iterator[sa.Connection]:
        with self._db_lock:
            engine = (self._index if shard == INDEX_SHARD_NAME else self._run).at(self.path_for_shard(shard))
            if shard not in self._initialized_dbs:
                self._prepare(shard, engine)
                self._initialized_dbs.add(shard)
            with engine.begin() as connection:
                yield connection

    def _prepare(self, shard: str, engine: sa.Engine) -> None:
        """Give a new run's file the index's tables, which are the same."""
        with closing(_open(self.path_for_shard(shard))) as file:
            tables = {name for (name,) in file.execute("SELECT name FROM sqlite_master")}
            if "alembic_version" in tables:
                return
            if tables or shard == INDEX_SHARD_NAME:
                self._initdb(engine)
                return
            file.execute("PRAGMA journal_mode = WAL")
            file.execute("ATTACH ? AS model", [self.path_for_shard(INDEX_SHARD_NAME)])
            made = file.execute("SELECT sql FROM model.sqlite_master WHERE name NOT LIKE 'sqlite%'").fetchall()
            versions = file.execute("SELECT * FROM model.alembic_version").fetchall()
            file.execute("DETACH model")
            with file:
                file.execute("BEGIN IMMEDIATE")
                # The UI may have been quicker.
                if not file.execute("SELECT 1 FROM sqlite_master").fetchall():
                    for (statement,) in made:
                        file.execute(statement)
                    file.executemany("INSERT INTO alembic_version VALUES (?)", versions)

    def dispose(self) -> None:
        self._index.engine.dispose()
        self._run.engine.dispose()
        super().dispose()
