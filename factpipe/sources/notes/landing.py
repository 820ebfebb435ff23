"""Streams the notes and status tables into typed Parquet files."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from factpipe.schema.records.benchmark import Dropped
from factpipe.schema.tables import NOTE_STATUSES, NOTES, Table
from factpipe.sources.base import LandedArchive, StagingArea
from factpipe.sources.files.blocks import LINE, read_blocks
from factpipe.sources.files.broken_rows import BrokenRows
from factpipe.sources.files.cells import ROUNDED_ID, all_rounded, lost_digits
from factpipe.sources.files.columns import Columns, plain_name
from factpipe.sources.files.streams import DataFile
from factpipe.sources.notes.escapes import unescape_all
from factpipe.util.progress import Advance, log
from factpipe.warehouse.writer import TableWriter

_MISSING = ["", "NA", "NAN", "NULL", "NONE", "EMPTY", "-1", "0"]
_YEAR_2020, _YEAR_2100 = 1_577_836_800_000, 4_102_444_800_000
_MISLEADING = "MISINFORMED_OR_POTENTIALLY_MISLEADING"


def _word(column: pl.Series) -> pl.Series:
    """In capitals, and null where it is missing. A column holds few words, so each is tidied once."""
    spellings = column.unique().drop_nulls()
    words = [None if (word := text.strip().upper()) in _MISSING else word for text in spellings]
    return column.replace_strict(spellings, pl.Series(words, dtype=pl.String), default=None)


def _time(column: str) -> pl.Expr:
    millis = pl.col(column).str.strip_chars().cast(pl.Float64, strict=False)
    known = pl.when(millis.is_between(_YEAR_2020, _YEAR_2100)).then(millis)
    return (known.cast(pl.Int64) * 1000).cast(pl.Datetime("us"))


def _typed_notes(block: pl.DataFrame) -> pl.DataFrame:
    return block.select(
        "note_id",
        "post_id",
        unescape_all(block["text"]),
        created_at=_time("created_at"),
        misleading=_word(block["classification"]).eq_missing(_MISLEADING),
        media_note=_word(block["media_note"]).is_in(["1", "1.0", "TRUE"]).fill_null(False),
    )


def _typed_statuses(block: pl.DataFrame) -> pl.DataFrame:
    return block.select(
        "note_id",
        status=_word(block["status"]),
        # X restamps the current status at each scoring run, so that column is the last resort.
        status_since=pl.coalesce(_time("changed_at"), _time("rated_at"), _time("scored_at")),
        locked_status=_word(block["locked_status"]),
    )


@dataclass(frozen=True)
class ArchiveTable:
    table: Table[Any]
    columns: Columns
    ids: tuple[str, ...]
    typed: Callable[[pl.DataFrame], pl.DataFrame]
    row_name: str
    """In the reasons of `dropped`."""
    newest_by: str | None = None
    """Decides between rows that share an id. Without it, the first one stays."""


NOTES_TABLE = ArchiveTable(
    NOTES,
    Columns(
        required={
            "note_id": ["noteId"],
            "post_id": ["tweetId", "postId"],
            "created_at": ["createdAtMillis"],
            "classification": ["classification"],
            "text": ["summary"],
        },
        optional={"media_note": ["isMediaNote"]},
    ),
    ("note_id", "post_id"),
    _typed_notes,
    "row",
)
STATUS_TABLE = ArchiveTable(
    NOTE_STATUSES,
    Columns(
        required={"note_id": ["noteId"], "status": ["currentStatus"]},
        optional={
            "changed_at": ["timestampMillisOfMostRecentStatusChange"],
            "rated_at": ["timestampMillisOfLatestNonNMRStatus", "timestampMillisOfMostRecentNonNMRStatus"],
            "scored_at": ["timestampMillisOfCurrentStatus"],
            "locked_status": ["lockedStatus"],
        },
    ),
    ("note_id",),
    _typed_statuses,
    "status_row",
    newest_by="status_since",
)


def land_table(
    spec: ArchiveTable, files: Sequence[DataFile], staging: StagingArea, encoding: str | None, advance: Advance
) -> LandedArchive:
    landed = LandedArchive()
    with TableWriter(spec.table, staging.snapshot, staging.folder / f"{spec.table.name}.parquet") as writer:
        for file in files:
            broken_rows, before = BrokenRows(file), writer.rows
            for block in read_blocks(file, spec.columns, "note_id", encoding, broken_rows, advance):
                broken_rows.rows_read += len(block)
                writer.write(_sound_rows(block, spec, broken_rows), spec.typed)
            broken_rows.settle(writer.rows - before)
            landed.drop_broken(broken_rows, f"broken_{spec.row_name}")
    path, repeats = drop_repeats(spec.table, writer.path, f"duplicate_{spec.row_name}", spec.newest_by)
    landed.tables[spec.table] = path
    landed.dropped += repeats
    return landed


def _sound_rows(block: pl.DataFrame, spec: ArchiveTable, broken_rows: BrokenRows) -> pl.DataFrame:
    block = block.with_columns(pl.col(spec.ids).str.strip_chars())
    for column in spec.ids:
        name = spec.columns.required[column][0]
        sound = block[column].cast(pl.UInt64, strict=False).is_not_null()
        if column == "post_id":
            # X gives -1 as the post of a note whose post is gone.
            sound |= block[column] == "-1"
        odd, block = (block.clear(), block) if sound.all() else (block.filter(~sound), block.filter(sound))
        for line, value in odd.filter(pl.col(column).str.contains(ROUNDED_ID)).select(LINE, column).iter_rows():
            raise lost_digits(f"{broken_rows.file}, line {line}", name, value)
        if all_rounded(block[column]):
            raise lost_digits(f"{broken_rows.file}, line {block[LINE][0]}", name, block[column][0])
        for row in odd.iter_rows(named=True):
            # Shards that were joined with `cat` repeat their header.
            if plain_name(row[column]) == plain_name(name):
                broken_rows.rows_read -= 1
            else:
                item_id = None if column == "note_id" else row["note_id"]
                broken_rows.reject(f"line {row[LINE]}", f'{name} "{row[column][:40]}" is not an id', item_id)
    return _with_readable_times(block, broken_rows) if "created_at" in block.columns else block


def _with_readable_times(block: pl.DataFrame, broken_rows: BrokenRows) -> pl.DataFrame:
    """A missing time is allowed. One that is there but garbled, or rounded to 1.7E+12, is not."""
    if block["created_at"].cast(pl.Int64, strict=False).is_between(_YEAR_2020, _YEAR_2100).all(ignore_nulls=False):
        return block
    given = pl.col("created_at")
    doubtful = block.filter(_time("created_at").is_null() | given.str.contains("[eE]"))
    broken = doubtful.filter(_word(doubtful["created_at"]).is_not_null())
    for line, note_id, value in broken.select(LINE, "note_id", given).iter_rows():
        broken_rows.reject(f"line {line}", f'createdAtMillis "{value[:40]}" is not a time in milliseconds', note_id)
    return block.join(broken, on=LINE, how="anti", maintain_order="left") if len(broken) else block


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
