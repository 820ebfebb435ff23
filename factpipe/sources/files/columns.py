"""Finds columns by name, whatever their case, spacing or order."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from factpipe.sources.files.streams import DataFile
from factpipe.util.errors import InputError

HEADER_SEARCH_LINES = 20


def plain_name(name: object) -> str:
    return re.sub(r"[\W_]+", "", str(name)).lower()


@dataclass(frozen=True)
class Columns:
    """Our name for each column, with the names that a file may give it, the preferred one first."""

    required: Mapping[str, Sequence[str]]
    optional: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return [*self.required, *self.optional]

    def locate(self, header: Sequence[object]) -> dict[str, int]:
        plain = [plain_name(name) for name in header]
        found = {}
        for ours, theirs in {**self.required, **self.optional}.items():
            if present := [name for name in map(plain_name, theirs) if name in plain]:
                found[ours] = plain.index(present[0])
        return found

    def fit(self, header: Sequence[object]) -> tuple[int, int]:
        """Score how much a line looks like the header: a title or a row of data scores lower."""
        found = self.locate(header)
        return len(found.keys() & self.required.keys()), len(found)

    def require(self, header: Sequence[object], file: DataFile, place: str) -> dict[str, int]:
        """Return each column's position, or refuse a header that lacks a required column or has one twice."""
        found = self.locate(header)
        if missing := [theirs[0] for ours, theirs in self.required.items() if ours not in found]:
            names = ", ".join(str(name)[:40] for name in header[:30] if name not in (None, "")) or "none"
            raise InputError(f"{file}, {place}: the column {' and '.join(missing)} is missing. It has: {names}.")
        plain = [plain_name(name) for name in header]
        for position in found.values():
            if plain.count(plain[position]) > 1:
                raise InputError(f"{file}, {place}: there are two columns named {header[position]}. Keep one.")
        return found
