"""Stores a large table as the files of an earlier snapshot, less the rows that are gone, plus the new rows.

The earlier files are hard links, so each snapshot's folder is whole by itself, and deleting one harms no other.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import pyarrow.parquet as pq
from numpy.typing import NDArray

from factpipe.schema.tables import Table

LINE_HASH = "_line_hash"
"""A hidden column: the hash of the archive's line that a row was read from."""
_LEAST_SHARED = 0.5
"""Of the earlier files' rows. Below that, reading past the rest costs more than sharing saves."""
_MOST_FILES = 32
_PLACE = ("part", "row")


class Difference(NamedTuple):
    new: Path | None
    gone: Path | None


@dataclass(frozen=True)
class Overlay:
    """A table whose rows are those of a staged file, and some that earlier files hold already."""

    table: Table[Any]
    staged: Path
    earlier: Sequence[Path]
    kept: NDArray[np.bool_]
    """For each row of the earlier files."""

    def __len__(self) -> int:
        return int(self.kept.sum() + pq.read_metadata(self.staged).num_rows)

    def scan(self, *, with_hashes: bool = False) -> pl.LazyFrame:
        schema = self.table.schema | ({LINE_HASH: pl.UInt64()} if with_hashes else {})
        is_kept = ~pl.col("row").is_in(_numbers(~self.kept).implode())
        old = scan_columns(schema, self.earlier).with_row_index("row").filter(is_kept).drop("row")
        return pl.concat([old, scan_columns(schema, [self.staged])])

    def written_whole(self, snapshot: str) -> Path:
        path = self.staged.with_suffix(".whole.parquet")
        self.scan(with_hashes=True).select(pl.lit(snapshot).alias("snapshot"), pl.all()).sink_parquet(path)
        return path


def _numbers(marks: NDArray[np.bool_]) -> pl.Series:
    return pl.Series(np.flatnonzero(marks), dtype=pl.UInt32)


def scan_columns(schema: dict[str, pl.DataType], paths: Sequence[Path]) -> pl.LazyFrame:
    return pl.scan_parquet(
        list(paths),
        glob=False,
        hive_partitioning=False,
        schema=schema,
        missing_columns="insert",
        extra_columns="ignore",
    )


def scan_files(table: Table[Any], paths: Sequence[Path]) -> pl.LazyFrame:
    return scan_columns(table.schema, paths)


def scan_shared(table: Table[Any], paths: Sequence[Path], gone: Path | None) -> pl.LazyFrame:
    """Return a shared table's rows, in no particular order."""
    if not gone:
        return scan_files(table, paths)
    places = pl.read_parquet(gone, glob=False)
    numbers = pl.Series(_starts(paths)[places["part"].to_numpy()] + places["row"].to_numpy(), dtype=pl.UInt32)
    return scan_files(table, paths).with_row_index("row").filter(~pl.col("row").is_in(numbers.implode())).drop("row")


def _starts(paths: Sequence[Path]) -> NDArray[np.int64]:
    """Return the number of each file's first row, when they are read one after another, and then of all rows."""
    return np.cumsum([0, *(pq.read_metadata(path).num_rows for path in paths)])


def worth_sharing(earlier: Sequence[Path]) -> list[Path]:
    """Past the limit, the rows of all the later files are stored again in one."""
    return list(earlier if len(earlier) < _MOST_FILES else earlier[:1])


def _fingerprints(table: Table[Any], rows: pl.LazyFrame) -> pl.DataFrame:
    """Hash each row. The hashes are compared within this process only, so their algorithm may change."""
    return rows.select("row", hash=pl.struct(table.schema.names()).hash()).collect(engine="streaming")


def _may_be_staged(rows: Overlay) -> pl.LazyFrame:
    """Return the earlier rows that a staged row may equal, since a line can change in a column that is not read."""
    table = rows.table
    earlier = scan_files(table, rows.earlier).with_row_index("row")
    if not rows.kept.any():
        return earlier
    others = earlier.filter(pl.col("row").is_in(_numbers(~rows.kept).implode()))
    found = others.join(scan_files(table, [rows.staged]), table.key, "semi").select("row").collect()["row"]
    return earlier.filter(pl.col("row").is_in(found.implode())) if len(found) else earlier.clear()


def difference(table: Table[Any], rows: Path | Overlay, earlier: Sequence[Path]) -> Difference | None:
    """Write what a staged table adds to these files and takes from them. None where too little is the same."""
    starts = _starts(earlier)
    rows = rows if isinstance(rows, Overlay) else Overlay(table, rows, earlier, np.zeros(starts[-1], bool))
    ours = _fingerprints(table, scan_files(table, [rows.staged]).with_row_index("row"))
    theirs = _fingerprints(table, _may_be_staged(rows))
    equal = ours.join(theirs, "hash", suffix="_earlier")
    kept, is_new = rows.kept.copy(), np.ones(len(ours), bool)
    kept[equal["row_earlier"].to_numpy()], is_new[equal["row"].to_numpy()] = True, False
    # Equal rows could not be told apart.
    is_one_to_one = len(equal) == (~is_new).sum() == kept.sum() - rows.kept.sum()
    if kept.sum() < _LEAST_SHARED * len(kept) or not is_one_to_one:
        return None
    new_file, gone_file = rows.staged.with_suffix(".new.parquet"), rows.staged.with_suffix(".gone.parquet")
    if is_new.any():
        numbered = pl.scan_parquet(rows.staged, glob=False).with_row_index("row")
        numbered.filter(pl.col("row").is_in(_numbers(is_new).implode())).drop("row").sink_parquet(new_file)
    if len(gone := np.flatnonzero(~kept)):
        parts = np.searchsorted(starts, gone, "right") - 1
        pl.DataFrame([parts, gone - starts[parts]], dict.fromkeys(_PLACE, pl.UInt32)).write_parquet(gone_file)
    return Difference(new_file if is_new.any() else None, gone_file if len(gone) else None)
