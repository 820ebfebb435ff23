"""Reads `factpipe.toml`, and turns each mistake into a message that names its key."""

import codecs
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from factpipe.config.root import Config
from factpipe.util.errors import InputError, suggest

Section = TypeVar("Section", bound=BaseModel)


def load_config(path: Path) -> Config:
    if not path.exists():
        return Config()
    raw = path.read_bytes()
    try:
        # Windows editors add a byte order mark, and PowerShell writes UTF-16.
        utf16 = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return Config.model_validate(tomllib.loads(raw.decode("utf-16" if utf16 else "utf-8-sig")))
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: this is not UTF-8. Save the file as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        advice = " Put those keys in one section." * ("twice" in str(error))
        raise InputError(f"{path} is not valid TOML: {error}.{advice}") from None
    except ValidationError as error:
        problems = error.errors()
        # A misspelt key also shows up as a missing one, which would only distract.
        unknown = [problem for problem in problems if problem["type"] == "extra_forbidden"]
        raise InputError("\n".join(f"{path}: {_explain(p)}" for p in unknown or problems)) from None


def checked_settings(section: type[Section], flags: Mapping[str, object]) -> Section:
    """Return a section that is given as flags. One that is None was not given."""
    try:
        return section.model_validate({key: value for key, value in flags.items() if value is not None})
    except ValidationError as error:
        said = "\n".join(map(_explain, error.errors()))
        raise InputError(said.replace("a base_url", "--base-url").replace("base_url", "--base-url")) from None


def _explain(problem: ErrorDetails) -> str:
    location = [part for part in problem["loc"] if isinstance(part, str) and part != "[key]"]
    key = ".".join(location)
    match problem["type"]:
        case "extra_forbidden" if key == "model" and isinstance(problem["input"], dict):
            return f'unknown key "{key}". A model\'s section is [models.NAME].'
        case "model_type" if location[-1] == "usd_per_million":
            return f"{key}: give both prices, as in {{ input = 0.5, output = 2 }}."
        case "model_type":
            return f"{key} is a section, [{key}], and cannot be {problem['input']!r}."
        case "extra_forbidden":
            return f'unknown key "{key}". {_advice(location)}'
        case "missing":
            return f'"{key}" is required.'
        case "value_error":
            return f"{key}: {problem['ctx']['error']}" if key else str(problem["ctx"]["error"])
        case "literal_error":
            allowed = problem["ctx"]["expected"].replace(" or ", ", ").replace("'", "").split(", ")
            return f'{key}: "{problem["input"]}" is not known. {suggest(str(problem["input"]), allowed)}'
        case _:
            return f"{key}: {problem['msg']}, not {problem['input']!r}."


def _advice(location: Sequence[str]) -> str:
    *parents, name = location
    section: Any = Config
    for parent in parents:
        is_table = get_origin(section) is dict
        section = get_args(section)[1] if is_table else section.model_fields[parent].annotation
        section = next((kind for kind in get_args(section) if get_origin(section) is not dict), section)
    if name.lower() in ("api_key", "key", "token", "bearer_token"):
        return "Keys stay out of this file. Put it in an environment variable, which api_key_env or token_env names."
    if parents and name in Config.model_fields:
        return "It belongs at the top of the file, above the first [section]."
    for other, field in Config.model_fields.items():
        kind = field.annotation
        if not parents and isinstance(kind, type) and issubclass(kind, BaseModel) and name in kind.model_fields:
            return f"It belongs under [{other}]."
    return suggest(name, section.model_fields)
