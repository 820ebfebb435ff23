"""TrendFact: Chinese claims with explanations, indicators of reach, and a base of evidence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow.parquet as pq

from factpipe.config import Reading
from factpipe.schema.records.archive import Item
from factpipe.schema.tables import SOURCE_EVIDENCE
from factpipe.schema.vocabulary import Label
from factpipe.sources.base import FilesByRole, LandedArchive, StagingArea
from factpipe.sources.files.cells import count_of, domain_of, list_of, text_of
from factpipe.sources.files.dates import read_day, read_moment
from factpipe.sources.files.preview import FilePreview
from factpipe.sources.files.streams import DataFile
from factpipe.sources.items import ItemReader, ItemSource, claim_text, numbered, split_by_name, with_distinct_ids
from factpipe.sources.labels import cell_text, read_label
from factpipe.util.errors import InputError
from factpipe.util.hashing import hash_value
from factpipe.warehouse.writer import TableWriter

_NUMBERED: dict[str, Label] = {"0": "supported", "1": "refuted", "2": "nei"}
_INDICATORS = {"views": "views", "discussions": "Discussion", "engagements": "Engagemen", "posts": "Post"}


def numbered_label(value: object, reading: Reading, where: str) -> Label:
    return _NUMBERED.get(cell_text(value)) or read_label(value, reading, where)


def evidence_slots(value: Any) -> list[dict[str, Any]]:
    """One piece of evidence or a dict of them, without the empty slots."""
    slots = list(value.values()) if isinstance(value, dict) and "text" not in value else list_of(value)
    slots = [slot if isinstance(slot, dict) else {"text": slot} for slot in slots]
    return [slot for slot in slots if text_of(slot.get("text"))]


class TrendFact(ItemSource):
    priority = 40
    description = "TrendFact's JSON, with its evidence base as Parquet"
    labels = ("supported", "refuted", "nei")

    def recognises(self, preview: FilePreview) -> bool:
        return (
            preview.form == "json"
            and preview.has("claim")
            and preview.has_any("influence_score", "target_idx", "Engagemen")
        )

    def roles(self, root: Path, own: Sequence[DataFile], others: Sequence[FilePreview]) -> FilesByRole:
        tables = (g for g in others if g.has("url", "text", "publish_date") and g.file.head(4) == b"PAR1")
        return {"items": own, "base": sorted((preview.file for preview in tables), key=str)}

    def land(self, roles: FilesByRole, staging: StagingArea, reading: Reading) -> LandedArchive:
        landed = super().land(roles, staging, reading)
        own = landed.tables[SOURCE_EVIDENCE]
        assert isinstance(own, list)
        with TableWriter(SOURCE_EVIDENCE, staging.snapshot, staging.folder / "base.parquet") as writer:
            writer.write(SOURCE_EVIDENCE.frame(own))
            for rows in _base_rows(roles["base"], reading):
                is_empty = pl.col("text").fill_null("").str.strip_chars() == ""
                writer.write(rows.filter(~is_empty))
                landed.rows_read += len(rows)
                landed.drop_all(rows.filter(is_empty)["evidence_id"], "empty_evidence_row")
        landed.tables[SOURCE_EVIDENCE] = writer.path
        return landed

    def read(self, roles: FilesByRole, reader: ItemReader) -> Iterator[Item]:
        converter = _RowConverter(reader, sum(map(_row_count, roles["base"])))
        return with_distinct_ids(
            (where, converter.item(numbered(file, roles["items"], index), row, where, file))
            for file in roles["items"]
            for index, (where, row) in enumerate(reader.objects(file))
        )


@dataclass(frozen=True)
class _RowConverter:
    reader: ItemReader
    base_size: int

    def _gold(self, slot: dict[str, Any], where: str) -> str:
        row, text = count_of(slot.get("target_idx")), text_of(slot["text"]) or ""
        if row is None or not self.base_size:
            return self.reader.gold(f"gold-{hash_value(text)[:16]}", text, "zh", text_of(slot.get("url")))
        if row >= self.base_size:
            raise InputError(f"{where}: target_idx {row:.0f} is beyond the evidence base's {self.base_size:,} rows.")
        return f"row-{row:.0f}"

    def item(self, position: str, row: dict[str, Any], where: str, file: DataFile) -> Item:
        slots, explanation, reading = (
            evidence_slots(row.get("evidence")),
            text_of(row.get("explanation")),
            self.reader.reading,
        )
        risk = count_of(row.get("influence_score"))
        if risk is not None and not 1 <= risk <= 5:
            raise InputError(f"{where}: influence_score is {risk:g}, and should be a risk from 1 to 5.")
        return Item(
            item_id=text_of(row.get("id")) or position,
            language="zh",
            text=claim_text(text_of(row.get("claim")), where),
            date=read_day(row.get("date") or row.get("publish_date"), reading.date_order, where),
            label=numbered_label(row.get("label"), reading, where),
            rating=text_of(row.get("label")),
            publisher=text_of(row.get("labelled_by")) or "TrendFact's annotators",
            urls=[url for slot in slots if (url := text_of(slot.get("url")))],
            withheld=[explanation] if explanation else [],
            oracle="\n".join(text_of(slot["text"]) or "" for slot in slots) or None,
            oracle_kind="gold evidence",
            explanation=explanation,
            gold_evidence=list(dict.fromkeys(self._gold(slot, where) for slot in slots)),
            given_domain=domain_of(row.get("domain")),
            given_split=split_by_name(file),
            risk=risk,
            **{ours: count_of(row.get(theirs)) for ours, theirs in _INDICATORS.items()},
        )


def _row_count(file: DataFile) -> int:
    with file.open() as stream:
        return int(pq.read_metadata(stream).num_rows)


def _base_rows(files: Sequence[DataFile], reading: Reading) -> Iterator[pl.DataFrame]:
    """Numbered across the files, since `target_idx` is a row number."""
    start = 0
    for file in files:
        with file.open() as stream:
            for batch in pq.ParquetFile(stream).iter_batches(20_000, columns=["url", "text", "publish_date"]):
                rows = pl.DataFrame(batch)
                days = rows["publish_date"].to_list()
                moments = {day: _moment(day, reading) for day in set(days)}
                yield SOURCE_EVIDENCE.completed(
                    rows.select(
                        pl.col("url", "text").cast(pl.String),
                        evidence_id=pl.format("row-{}", pl.int_range(pl.len()) + start),
                        language=pl.lit("zh"),
                        origin=pl.lit("dataset"),
                        published=pl.Series([moments[day][0] for day in days], dtype=pl.Datetime("us")),
                        known_by=pl.Series([moments[day][1] for day in days], dtype=pl.Datetime("us")),
                    )
                )
                start += len(rows)


def _moment(day: object, reading: Reading) -> tuple[Any, Any]:
    """The base's dates were scraped. One that cannot be read leaves its row undated, which is the safe side."""
    try:
        return read_moment(day, reading.date_order, "") or (None, None)
    except InputError:
        return None, None
