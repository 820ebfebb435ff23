"""A look at the start of a file, enough to tell which source it is of."""

import re
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from factpipe.sources.files.columns import HEADER_SEARCH_LINES, plain_name
from factpipe.sources.files.encodings import detect_encoding
from factpipe.sources.files.rows import open_sheets, parquet_cells
from factpipe.sources.files.streams import DataFile

_PROSE = re.compile(r"\.(?:md|rst|py|ipynb|toml|ya?ml|pdf|png|jpe?g|gif|webp|svg|js|css)$|^(?:readme|licen[cs]e)\b")
_KEY = re.compile(r'"([^"\\\n]{1,60})"\s*:')
_PREVIEW_BYTES = 200_000


@dataclass(frozen=True)
class FilePreview:
    file: DataFile
    form: Literal["json", "table", "page", "other"]
    names: frozenset[str] = frozenset()
    """Keys at any depth, or the cells of the first rows, without case, spaces and punctuation."""
    text: str = ""

    def has(self, *names: str) -> bool:
        return all(plain_name(name) in self.names for name in names)

    def has_any(self, *names: str) -> bool:
        return any(map(self.has, names))


def preview_file(file: DataFile) -> FilePreview:
    if _PROSE.search(file.name):
        return FilePreview(file, "other")
    head = file.head(_PREVIEW_BYTES)
    if head.startswith(b"PAR1"):
        return FilePreview(file, "table", frozenset(map(plain_name, next(parquet_cells(file)))))
    if head.startswith(b"PK\x03\x04"):
        with open_sheets(file) as sheets:
            rows = (row for sheet in sheets for row in islice(sheet.iter_rows(values_only=True), HEADER_SEARCH_LINES))
            return FilePreview(file, "table", frozenset(plain_name(cell) for row in rows for cell in row))
    text = head.decode(detect_encoding(file), "replace").lstrip()
    if text.startswith(("{", "[")):
        return FilePreview(file, "json", frozenset(map(plain_name, set(_KEY.findall(text)))), text)
    if text.startswith("<") or file.name.endswith((".html", ".htm")):
        return FilePreview(file, "page", text=text)
    cells = re.split(r"[\t,;|\n]", "\n".join(text.splitlines()[:HEADER_SEARCH_LINES]))
    return FilePreview(file, "table", frozenset(plain_name(cell) for cell in cells if len(cell) < 80), text)
