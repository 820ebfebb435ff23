"""Splits delimited text into rows, in such a way that a stray quote never swallows the next row."""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from factpipe.sources.files.broken_rows import BrokenRows
from factpipe.sources.files.encodings import is_undecodable
from factpipe.sources.files.header import Header
from factpipe.sources.files.limits import MAX_LINE_CHARACTERS

_MAX_LINES_PER_ROW = 5_000
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))


def unquoted(field: str, header: Header) -> str:
    """In a tab-separated file quotes are text, unless a program can only have put them there."""
    if header.quoted and len(field) > 1 and field[0] == field[-1] == '"':
        return field[1:-1].replace('\\"', '"') if '\\"' in field else field[1:-1].replace('""', '"')
    if '""' in field[1:-1] and _QUOTED.fullmatch(field):
        return field[1:-1].replace('""', '"')
    return field


class _Lines:
    """Numbered lines, with a look ahead."""

    def __init__(self, lines: Iterable[str], first_number: int) -> None:
        self._source = iter(lines)
        self._ahead: deque[str] = deque()
        self.number = first_number

    def upcoming(self) -> Iterator[str]:
        for offset in range(_MAX_LINES_PER_ROW):
            if offset == len(self._ahead):
                if (line := next(self._source, None)) is None:
                    return
                self._ahead.append(line.rstrip("\r\n"))
            yield self._ahead[offset]

    def skip(self, count: int) -> None:
        for _ in range(count):
            self._ahead.popleft()
        self.number += count


def split_rows(
    lines: Iterable[str],
    first_number: int,
    header: Header,
    broken_rows: BrokenRows,
    starts_row: Callable[[list[str]], bool],
) -> Iterator[tuple[int, list[str]]]:
    """Each row with its line number. A quoted field may span lines, but none that `starts_row` accepts."""
    source = _Lines(lines, first_number)
    while (line := next(source.upcoming(), None)) is not None:
        number = source.number
        fields, used = _read_row(line, source, header, starts_row)
        source.skip(used)
        if not any(field.strip() for field in fields):
            continue
        if not _fits(fields, header):
            broken_rows.add(f"line {number}", f"it has {len(fields)} fields, and the header has {header.width}")
        elif is_undecodable("".join(fields)):
            broken_rows.add(f"line {number}", "it holds bytes that are not text in the file's encoding")
        else:
            yield number, fields


def _fits(fields: list[str], header: Header) -> bool:
    """Spreadsheets add and drop empty cells at the end of a line."""
    named = max(position for position, name in enumerate(header.names) if name.strip()) + 1
    return len(fields) >= named and not any(field.strip() for field in fields[header.width :])


def _read_row(
    line: str, source: _Lines, header: Header, starts_row: Callable[[list[str]], bool]
) -> tuple[list[str], int]:
    literal = line.split(header.delimiter)
    if '"' not in line:
        return literal, 1
    if header.delimiter == "\t" and len(literal) == header.width and not any(map(_opens_quote, literal)):
        return [unquoted(field, header) for field in literal], 1

    def continued() -> Iterator[str]:
        yield line + "\n"
        for following in islice(source.upcoming(), 1, None):
            if starts_row(following.split(header.delimiter)):
                return
            yield following + "\n"

    for escape in (None, "\\") if header.quoted else (None,):
        reader = csv.reader(continued(), delimiter=header.delimiter, strict=True, escapechar=escape)
        try:
            fields = next(reader)
        except csv.Error:
            continue
        if _fits(fields, header) and not _are_rows(list(islice(source.upcoming(), reader.line_num)), header):
            return fields, reader.line_num
    if len(literal) == header.width:
        return [unquoted(field, header) for field in literal], 1
    return literal, 1


def _are_rows(lines: list[str], header: Header) -> bool:
    """Whether lines that read as one quoted field are really rows, between two stray quotes."""
    position = header.positions.get("id")
    rows = [line.split(header.delimiter) for line in lines if line.strip()]
    if position is None or len(rows) < 2 or any(len(fields) != header.width for fields in rows):
        return False
    ids = {re.sub(r"\d+", "0", fields[position]) for fields in rows}
    splits_a_number = any(re.match(r"\d{3}\b", fields[1]) for fields in rows[1:])
    return len(ids) == 1 and "0" in ids.pop() and not splits_a_number


def _opens_quote(field: str) -> bool:
    return field.startswith('"') and '"' not in field[1:].replace('""', "")
