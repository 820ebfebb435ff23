"""The values in a JSON or JSON Lines file."""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from factpipe.sources.files import limits
from factpipe.sources.files.broken_rows import BrokenRows
from factpipe.sources.files.encodings import is_undecodable
from factpipe.sources.files.header import first_lines, lines_of
from factpipe.sources.files.streams import DataFile
from factpipe.util.errors import InputError


def listed_objects(value: Any) -> Iterable[Any]:
    return value if isinstance(value, list) else [value]


def is_json(file: DataFile, encoding: str) -> bool:
    return "".join(first_lines(file, encoding)).lstrip()[:1] in ("{", "[")


def json_values(file: DataFile, encoding: str, broken_rows: BrokenRows) -> Iterator[tuple[str, Any]]:
    """Each with its place, which is empty where the file is one value."""
    hook = _without_repeats(file)
    if not _is_json_lines(first_lines(file, encoding), file):
        yield "", _whole(file, encoding, hook)
        return
    for number, line in enumerate(lines_of(file, encoding), start=1):
        place = f"line {number}"
        if is_undecodable(line):
            broken_rows.add(place, "it holds bytes that are not text in the file's encoding")
        elif line.strip():
            try:
                value = json.loads(line.lstrip("\ufeff"), object_pairs_hook=hook)
            except ValueError as error:
                broken_rows.add(place, f"it is not valid JSON ({getattr(error, 'msg', error)})")
                continue
            except RecursionError:
                raise limits.too_deep(f"{file}, {place}") from None
            if len(line) > limits.MAX_FIELD_CHARACTERS or line.count("[") + line.count("{") > limits.MAX_NESTING:
                limits.check_value(value, f"{file}, {place}")
            yield place, value


def _whole(file: DataFile, encoding: str, hook: Callable[[Any], Any]) -> Any:
    content = file.read(limits.MAX_WHOLE_FILE_BYTES, "Save it as JSON Lines or Parquet, which are streamed.")
    try:
        value = json.loads(content.decode(encoding), object_pairs_hook=hook)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{file}, line {line}: it holds bytes that are not text in the file's encoding.") from None
    except json.JSONDecodeError as error:
        raise InputError(f"{file}, line {error.lineno}: this is not valid JSON ({error.msg}).") from None
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{file} is not valid JSON ({error}).") from None
    except RecursionError:
        raise limits.too_deep(file) from None
    limits.check_value(value, file)
    return value


def _is_json_lines(lines: list[str], file: DataFile) -> bool:
    first, *others = [line.strip() for line in lines if line.strip()]
    if not first.startswith("{") or first == "{" or first.endswith(","):
        return False
    return file.name.endswith((".jsonl", ".ndjson")) or not others or others[0].startswith("{")


def _without_repeats(file: DataFile) -> Callable[[list[tuple[str, Any]]], dict[str, Any]]:
    def build(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        built: dict[str, Any] = {}
        for key, value in pairs:
            if built.setdefault(key, value) is not value and built[key] != value:
                raise InputError(f'{file}: the key "{key}" is given twice, with different values.')
        return built

    return build
