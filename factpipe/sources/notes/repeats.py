"""Removes rows that repeat an id from a landed table, without holding the table in memory."""

from pathlib import Path
from typing import Any

import polars as pl

from factpipe.schema.records.benchmark import Dropped
from factpipe.schema.tables import Table
from factpipe.util.progress import log


def drop_repeats(table: Table[Any], path: Path, reason: str, newest_by: str | None) -> tuple[Path, list[Dropped]]:
    (key,) = table.key
    rows = pl.scan_parquet(path, glob=False)
    numbers = rows.select(pl.col(key).cast(pl.UInt64)).collect(engine="streaming").to_series().sort()
    repeated = numbers.filter(numbers == numbers.shift())
    if repeated.is_empty():
        return path, []

    rows = rows.with_row_index()
    sharing = rows.filter(pl.col(key).cast(pl.UInt64).is_in(repeated.implode()))
    copies = sharing.select("index", key, age=newest_by or pl.lit(0)).collect(engine="streaming")
    copies = copies.sort("age", "index", descending=[True, False], nulls_last=True)
    extra = copies.filter(~pl.col(key).is_first_distinct())
    unique = path.with_suffix(".unique.parquet")
    rows.filter(~pl.col("index").is_in(extra["index"].implode())).drop("index").sink_parquet(unique)
    log.warning("%d rows of %s repeat an id; they are listed in the view `dropped`.", len(extra), table.name)
    return unique, [Dropped(stage="raw_archive", item_id=item_id, reason=reason) for item_id in extra[key]]
