"""Which documents a search may return, as one range of numbers that every retriever can filter by."""

from datetime import datetime, timedelta
from typing import Literal, NamedTuple

import polars as pl

# Undated documents lie below all dates, and a data set's own, which were picked with the answer in hand, lowest.
_OWN_UNDATED, _UNDATED, _FIRST_DATE, _LAST_DATE = -(2**62), -(2**61), -(2**60), 2**62
Undated = Literal["none", "foreign", "all"]


def positions(documents: pl.DataFrame) -> pl.Series:
    undated = pl.when(pl.col("origin") == "dataset").then(_OWN_UNDATED).otherwise(_UNDATED)
    return documents.select(pl.col("known_by").dt.epoch("us").fill_null(undated)).to_series()


class Window(NamedTuple):
    low: int
    high: int

    @classmethod
    def until(cls, date: datetime | None, undated: Undated = "none") -> "Window":
        """An undated claim gets no dated document, since none is known to precede it."""
        low = {"none": _FIRST_DATE, "foreign": _UNDATED, "all": _OWN_UNDATED}[undated]
        return cls(low, (date - datetime(1970, 1, 1)) // timedelta(microseconds=1) if date else _FIRST_DATE)


EVERYTHING = Window(_OWN_UNDATED, _LAST_DATE)
