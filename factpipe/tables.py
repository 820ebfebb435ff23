"""The registry of stored tables."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar

import polars as pl

from factpipe import records
from factpipe.vocabulary import Asset

R = TypeVar("R", bound=records.Record)

_TYPES: dict[str, pl.DataType] = {
    "string": pl.String(),
    "integer": pl.Int64(),
    "number": pl.Float64(),
    "boolean": pl.Boolean(),
    "array": pl.List(pl.String),
    "date-time": pl.Datetime("us"),
}


@dataclass(frozen=True)
class Column:
    name: str
    dtype: pl.DataType
    nullable: bool
    description: str
    rules: dict[str, Any]
    """JSON Schema keywords: enum, minimum, maximum, minLength."""


@dataclass(frozen=True)
class Table(Generic[R]):
    name: str
    record: type[R]
    key: tuple[str, ...]
    """Unique within a slice."""
    public: bool = True
    """Whether it is a view under its own name; `sql/views` may define that view instead."""

    @cached_property
    def columns(self) -> list[Column]:
        columns = []
        for name, field in self.record.model_json_schema()["properties"].items():
            rules, *null = field.get("anyOf", [field])
            dtype = _TYPES[rules.get("format", rules["type"])]
            columns.append(Column(name, dtype, bool(null), field.get("description", ""), rules))
        return columns

    @cached_property
    def schema(self) -> pl.Schema:
        return pl.Schema({column.name: column.dtype for column in self.columns})

    def frame(self, rows: Iterable[R]) -> pl.DataFrame:
        return pl.DataFrame([dict(row) for row in rows], schema=self.schema)

    def rows(self, frame: pl.DataFrame) -> list[R]:
        return [self.record(**row) for row in frame.iter_rows(named=True)]


ARCHIVE_FILES = Table("archive_files", records.ArchiveFile, ("name",))
NOTES = Table("notes", records.Note, ("note_id",))
NOTE_STATUSES = Table("note_statuses", records.NoteStatus, ("note_id",), public=False)
POSTS = Table("posts", records.Post, ("post_id",))
SUPPLIED_EVIDENCE = Table("supplied_evidence", records.Document, ("evidence_id",), public=False)
CANDIDATES = Table("candidates", records.Candidate, ("item_id",))
ITEM_DOMAINS = Table("item_domains", records.ItemDomain, ("item_id",))
PAIRS = Table("filtered_pairs", records.Pair, ("item_id",))
CLAIMS = Table("claims", records.Claim, ("claim_id",))
DROPPED = Table("dropped", records.Dropped, ())
EVIDENCE = Table("evidence", records.Document, ("evidence_id",))
PREDICTIONS = Table("predictions", records.Prediction, ("claim_id", "system"))
ARTICLES = Table("articles", records.Article, ("claim_id", "model"))
CONTAMINATION = Table("contamination", records.ContaminationScore, ("claim_id", "model", "metric"))
MATCHES = Table("contamination_matches", records.EvidenceMatch, ())
STANDINGS = Table("contamination_flags", records.ClaimStanding, ("claim_id", "model"))
RATES = Table("contamination_rates", records.ContaminationRate, ("model", "metric"))
LEADERBOARD = Table("leaderboard", records.Score, ("system", "language", "domain", "subset"))
PAIRED_TESTS = Table("paired_tests", records.PairedTest, ("system_a", "system_b", "language", "domain", "subset"))

MAIN_TABLES: dict[Asset, Table[Any]] = {
    "raw_archive": NOTES,
    "candidates": CANDIDATES,
    "filtered_pairs": PAIRS,
    "extracted_claims": CLAIMS,
    "evidence_library": EVIDENCE,
    "model_predictions": PREDICTIONS,
    "contamination_scores": CONTAMINATION,
    "leaderboards": LEADERBOARD,
}
"""The table whose rows stand for each asset in counts and previews."""

TABLES: dict[str, Table[Any]] = {table.name: table for table in list(globals().values()) if isinstance(table, Table)}
