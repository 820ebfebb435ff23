"""Rows as CSV that is safe to open in a spreadsheet, and values as plain JSON."""

import csv
import json
import math
import re
from collections.abc import Callable, Iterable, Sequence
from datetime import date, time
from decimal import Decimal
from itertools import chain
from pathlib import Path
from types import SimpleNamespace
from typing import TextIO

# A text that has apostrophes before such a sign gets one more too, or the two could not be told apart.
_FORMULA = re.compile(r"'*\s*[=+\-@]")


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]], encoding: str = "utf-8") -> None:
    with path.open("w", encoding=encoding, newline="") as file:
        write_csv_rows(file, columns, rows)


def write_csv_rows(
    file: TextIO, columns: Sequence[str], rows: Iterable[Sequence[object]], cleaned: Callable[[str], str] = str
) -> None:
    # Told that lines end in both characters, the writer quotes a cell that holds either.
    lines = SimpleNamespace(write=lambda line: file.write(cleaned(line.removesuffix("\r\n")) + "\n"))
    csv.writer(lines).writerows(map(csv_cell, row) for row in chain([columns], rows))


def csv_cell(value: object) -> object:
    """Return the value as a cell. An apostrophe keeps a spreadsheet from running a stranger's text as a formula."""
    if isinstance(value, list | dict):
        return json.dumps(json_value(value), ensure_ascii=False)
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def json_value(value: object) -> object:
    match value:
        case dict():
            return {str(key): json_value(item) for key, item in value.items()}
        case list() | tuple():
            return [json_value(item) for item in value]
        case float() | Decimal():
            return float(value) if math.isfinite(value) else None
        case date() | time():
            return value.isoformat()
        case None | int() | str():
            return value
    return str(value)
