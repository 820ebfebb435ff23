"""The SQL that reads one table from the files of many snapshots."""

import glob
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from factpipe.schema.tables import Table
from factpipe.util.errors import DamageError
from factpipe.warehouse.manifest import Entry, StoredTable
from factpipe.warehouse.store import SnapshotStore

DAMAGED = "The home is damaged: "
SQL_TYPES: dict[object, str] = {
    pl.String: "VARCHAR",
    pl.Int64: "BIGINT",
    pl.Float64: "DOUBLE",
    pl.Boolean: "BOOLEAN",
    pl.List: "VARCHAR[]",
    pl.Datetime: "TIMESTAMP",
}


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def select_from_slices(table: Table[Any], slices: Sequence[tuple[SnapshotStore, Sequence[Entry]]]) -> str:
    """Return a query with the table's columns, also over no file, or over files from before a column existed."""
    parts = [f"SELECT NULL::VARCHAR AS snapshot, {_columns(table, 'NULL')} WHERE false"]
    # Of files that have the same columns, DuckDB need open only one to make a view.
    alike = defaultdict[int | None, list[Path]](list)
    for store, entries in slices:
        try:
            for stored in store.stored(table, entries):
                if stored.shared:
                    parts.append(_shared(store, stored))
                else:
                    alike[stored.columns] += [store.folder / name for name in stored.row_files]
        except DamageError as error:
            parts.append(_failing(table, store, error))
    parts += [f"FROM {_read(paths, may_differ=columns is None)}" for columns, paths in alike.items()]
    # By name, which leaves out the hidden columns.
    names = ", ".join(f'"{name}"' for name in table.schema)
    return f"SELECT snapshot, {names} FROM ({' UNION ALL BY NAME '.join(parts)})"


def _columns(table: Table[Any], value: str) -> str:
    return ", ".join(f'{value}::{SQL_TYPES[column.dtype.base_type()]} AS "{column.name}"' for column in table.columns)


def _read(paths: Sequence[Path], *, may_differ: bool) -> str:
    # A view cannot take parameters, and DuckDB reads [ * ? in a path as a pattern.
    listed = ", ".join(literal(glob.escape(str(path))) for path in paths)
    return f"read_parquet([{listed}], union_by_name={may_differ}, hive_partitioning=false)"


def _shared(store: SnapshotStore, stored: StoredTable) -> str:
    rows = _read([store.folder / name for name in stored.row_files], may_differ=True)
    query = f"SELECT own.* REPLACE ({literal(store.snapshot)} AS snapshot) FROM {rows} AS own"
    if not stored.gone:
        return query
    gone = _read([store.folder / stored.gone], may_differ=False)
    return f"{query} ANTI JOIN {gone} AS gone ON own.file_index = gone.part AND own.file_row_number = gone.row"


def _failing(table: Table[Any], store: SnapshotStore, error: DamageError) -> str:
    """Return a query that fails when it is read, and not in a query that asks for other snapshots."""
    fails = f"CASE WHEN range = 0 THEN error({literal(f'{DAMAGED}{error}')}) END"
    return f"SELECT {literal(store.snapshot)} AS snapshot, {_columns(table, fails)} FROM range(1) WHERE {fails}"
