"""Stores a large table as the files of an earlier snapshot, less the rows that are gone, plus the new rows.

The earlier files are hard links, so each snapshot's folder is whole by itself, and deleting one harms no other.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from factpipe.schema.tables import Table

_LEAST_SHARED = 0.5
"""Of the earlier files' rows. Below that, reading past the rest costs more than sharing saves."""
_MOST_FILES = 32
_PLACE = ("part", "row")


class Difference(NamedTuple):
    shared: list[Path]
    new: Path | None
    gone: Path | None


def scan_files(table: Table[Any], paths: Sequence[Path]) -> pl.LazyFrame:
    return pl.scan_parquet(
        list(paths),
        glob=False,
        hive_partitioning=False,
        schema=table.schema,
        missing_columns="insert",
        extra_columns="ignore",
    )


def _with_places(table: Table[Any], paths: Sequence[Path]) -> pl.LazyFrame:
    numbered = (scan_files(table, [path]).with_row_index("row") for path in paths)
    return pl.concat(rows.with_columns(part=pl.lit(part, pl.UInt32)) for part, rows in enumerate(numbered))


def scan_shared(table: Table[Any], paths: Sequence[Path], gone: Path | None) -> pl.LazyFrame:
    """Return a shared table's rows, in no particular order."""
    if not gone:
        return scan_files(table, paths)
    return _with_places(table, paths).join(pl.scan_parquet(gone, glob=False), _PLACE, "anti").drop(_PLACE)


def _fingerprints(table: Table[Any], paths: Sequence[Path]) -> pl.DataFrame:
    """Hash each row. The hashes are compared within this process only, so their algorithm may change."""
    rows = _with_places(table, paths)
    return rows.select(*_PLACE, hash=pl.struct(table.schema.names()).hash()).collect(engine="streaming")


def difference(table: Table[Any], staged: Path, earlier: Sequence[Path]) -> Difference | None:
    """Write what a staged table adds to these files and takes from them. None where too little is the same."""
    # Past the limit, all the later files are folded into the new one.
    earlier = list(earlier if len(earlier) < _MOST_FILES else earlier[:1])
    ours, theirs = _fingerprints(table, [staged]), _fingerprints(table, earlier)
    is_kept = theirs["hash"].is_in(ours["hash"].implode())
    if is_kept.sum() < _LEAST_SHARED * len(theirs):
        return None
    new = ours.filter(~ours["hash"].is_in(theirs["hash"].implode()))["row"]
    # Equal rows could not be told apart.
    if int(is_kept.sum()) + len(new) != len(ours) or ours["hash"].sort().n_unique() < len(ours):
        return None
    new_file, gone_file = staged.with_suffix(".new.parquet"), staged.with_suffix(".gone.parquet")
    if len(new):
        rows = pl.scan_parquet(staged, glob=False).with_row_index("row")
        rows.filter(pl.col("row").is_in(new.implode())).drop("row").sink_parquet(new_file)
    if len(gone := theirs.filter(~is_kept).select(_PLACE).sort(_PLACE)):
        gone.write_parquet(gone_file)
    return Difference(earlier, new_file if len(new) else None, gone_file if len(gone) else None)
