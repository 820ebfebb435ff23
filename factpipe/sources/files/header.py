"""Finds the header and the delimiter of a delimited file."""

import codecs
import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass

from factpipe.sources.files.columns import HEADER_SEARCH_LINES, Columns
from factpipe.sources.files.limits import MAX_LINE_CHARACTERS
from factpipe.sources.files.streams import DataFile
from factpipe.util.errors import InputError


@dataclass(frozen=True)
class Header:
    line: int
    delimiter: str
    names: list[str]
    positions: dict[str, int]
    """Of the columns that were asked for."""
    quoted: bool

    @property
    def width(self) -> int:
        return len(self.names)


def lines_of(file: DataFile, encoding: str) -> Iterator[str]:
    with file.open() as stream:
        text = io.TextIOWrapper(stream, encoding, errors="surrogateescape")
        try:
            for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_CHARACTERS + 1), ""), start=1):
                if len(line) > MAX_LINE_CHARACTERS:
                    raise InputError(
                        f"{file}, line {number} is longer than the limit of {MAX_LINE_CHARACTERS:,} characters."
                    )
                yield line
        except UnicodeError as error:
            raise InputError(f"{file} is cut short or damaged: it is not {encoding} ({error}).") from None


def first_lines(file: DataFile, encoding: str) -> list[str]:
    text = codecs.getincrementaldecoder(encoding)("replace").decode(file.head())
    lines = text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "").split("\n")
    return lines[:HEADER_SEARCH_LINES]


def read_header(file: DataFile, encoding: str, columns: Columns) -> Header:
    lines = first_lines(file, encoding)
    readings = [
        (number, delimiter, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)))
        for number, line in enumerate(lines, start=1)
        for delimiter in "\t,;|"
        if line.strip()
    ]
    if not readings:
        raise InputError(f"{file} is empty.")
    number, delimiter, names = max(readings, key=lambda r: (columns.fit(r[2]), -r[0], len(r[2])))
    positions = columns.require(names, file, f"line {number}")
    return Header(number, delimiter, names, positions, quoted=lines[number - 1].rstrip().endswith('"'))
