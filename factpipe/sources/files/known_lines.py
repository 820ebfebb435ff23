"""Recognises the lines that an earlier drop held too, so that only the others are parsed."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from factpipe import __version__
from factpipe.util.hashing import hash_value
from factpipe.warehouse.sharing import LINE_HASH, scan_columns


def split_lines(block: memoryview) -> pa.Array:
    """Return the block's lines with their line breaks, without copying them."""
    ends = np.flatnonzero(np.frombuffer(block, np.uint8) == ord("\n")) + 1
    offsets = pa.py_buffer(np.concatenate([[0], ends]))
    return pa.Array.from_buffers(pa.large_binary(), len(ends), [None, offsets, pa.py_buffer(block)])


class KnownLines:
    """The lines that the rows of some stored files were read from."""

    def __init__(self, files: Sequence[Path], reader: object = None) -> None:
        """`reader` is the version of the code that parses. No line that another version read is known."""
        self._reader = reader
        schema: dict[str, pl.DataType] = {LINE_HASH: pl.UInt64()}
        stored = scan_columns(schema, files).collect() if files else pl.DataFrame(schema=schema)
        self.met = np.zeros(len(stored), bool)
        """For each row of the files, whether its line has come again."""
        self.times_met = 0
        ordered = stored.with_row_index("row").drop_nulls().sort(LINE_HASH)
        self._hashes, self._rows = ordered[LINE_HASH].to_numpy(), ordered["row"].to_numpy()

    def hashes(self, lines: pa.Array, layout: object) -> pl.Series:
        """Hash each line with all else that decides its row."""
        seed = int(hash_value([__version__, pl.__version__, self._reader, layout])[:15], 16)
        return pl.Series(LINE_HASH, lines).hash(seed)

    def rows_of(self, hashes: pl.Series) -> NDArray[np.int64]:
        """Return the stored row of each line, or -1."""
        rows = np.full(len(hashes), -1)
        if len(self._hashes):
            # In order, the search stays in the processor's cache.
            order = np.argsort(wanted := hashes.to_numpy())
            places = np.searchsorted(self._hashes, wanted[order]).clip(max=len(self._hashes) - 1)
            is_known = self._hashes[places] == wanted[order]
            rows[order[is_known]] = self._rows[places[is_known]]
        return rows

    def meet(self, rows: NDArray[np.int64]) -> None:
        self.met[rows] = True
        self.times_met += len(rows)
