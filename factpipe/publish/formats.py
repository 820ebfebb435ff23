"""Rows on stdout, as a table, CSV or JSON."""

import csv
import json
import math
import re
import sys
from collections.abc import Iterable, Sequence
from datetime import date, time
from decimal import Decimal
from itertools import chain, islice
from pathlib import Path
from types import SimpleNamespace
from typing import TextIO

from factpipe.progress import log
from factpipe.publish.terminal import print_table

_TABLE_ROWS = 1_000
# A text that has apostrophes before such a sign gets one more too, or the two could not be told apart.
_FORMULA = re.compile(r"'*\s*[=+\-@]")


def print_rows(columns: Sequence[str], rows: Iterable[Sequence[object]], output: str) -> None:
    if output == "csv":
        _write_rows(sys.stdout, columns, rows)
    elif output == "json":
        names = _distinct(columns)
        objects = (json.dumps(_json(dict(zip(names, row, strict=True))), ensure_ascii=False) for row in rows)
        # The first row is fetched before anything is written, so that a query that fails prints nothing.
        sys.stdout.write("[" + next(objects, ""))
        sys.stdout.writelines(",\n " + text for text in objects)
        sys.stdout.write("]\n")
    else:
        shown = list(islice(rows, _TABLE_ROWS + 1))
        print_table(columns, ([f"{v:.4f}" if isinstance(v, float) else v for v in row] for row in shown[:_TABLE_ROWS]))
        if len(shown) > _TABLE_ROWS:
            log.warning("Only the first %d rows are shown. --format csv or json gives all.", _TABLE_ROWS)


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]], encoding: str = "utf-8") -> None:
    with path.open("w", encoding=encoding, newline="") as file:
        _write_rows(file, columns, rows)


def _write_rows(file: TextIO, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    # Told that lines end in both characters, the writer quotes a cell that holds either.
    lines = SimpleNamespace(write=lambda line: file.write(line.removesuffix("\r\n") + "\n"))
    csv.writer(lines).writerows(map(csv_cell, row) for row in chain([columns], rows))


def csv_cell(value: object) -> object:
    """An apostrophe keeps a spreadsheet from running a stranger's text as a formula."""
    if isinstance(value, list | dict):
        return json.dumps(_json(value), ensure_ascii=False)
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def _distinct(columns: Sequence[str]) -> list[str]:
    """A join can repeat a name, and an object would keep only one of the values."""
    return [f"{name}_{n}" if (n := columns[:i].count(name)) else name for i, name in enumerate(columns)]


def _json(value: object) -> object:
    match value:
        case dict():
            return {str(key): _json(item) for key, item in value.items()}
        case list() | tuple():
            return [_json(item) for item in value]
        case float() | Decimal():
            return float(value) if math.isfinite(value) else None
        case date() | time():
            return value.isoformat()
        case None | int() | str():
            return value
    return str(value)
