"""Cells that hold more than plain text: lists, links, counts and the names of languages and domains."""

import ast
import json
import math
import re
from contextlib import suppress
from typing import Any

from factpipe.text.language import language_from_name, language_from_tag
from factpipe.text.urls import find_urls
from factpipe.vocabulary import DOMAINS, Domain

_COUNT = re.compile(r"(\d[\d,]*(?:\.\d+)?)\s*([万萬亿億]?)\+?")
_SCALES = {"": 1, "万": 1e4, "萬": 1e4, "亿": 1e8, "億": 1e8}
_DOMAIN_NAMES: dict[Domain, str] = {
    "politics": "political policy 政治 时政 时事 国际 军事",
    "finance": "economy economics business financial 财经 经济 金融",
    "health": "publichealth medicine medical 公共卫生 公卫 健康 医疗",
    "science": "technology tech climate environment 科学 科技 科普",
    "society": "social crime education 社会 生活",
    "culture": "sport sports entertainment religion history 文化 文体 体育 娱乐",
}


def text_of(value: Any) -> str | None:
    """JSON can spell half of an emoji, which no file can hold."""
    if value is None or isinstance(value, dict | list) or value != value:
        return None
    return str(value).encode(errors="ignore").decode().strip() or None


def list_of(value: Any) -> list[Any]:
    """A list, also one that JSON or pandas wrote into a cell. Anything else is a list of itself."""
    if isinstance(value, str) and value.startswith("[") and value.endswith("]"):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, RecursionError, MemoryError, TypeError):
                if isinstance(parsed := parse(value), list):
                    return parsed
    return value if isinstance(value, list) else [] if value is None else [value]


def urls_of(value: Any) -> list[str]:
    parts = (part for item in list_of(value) for part in re.split(r"[,;|](?=https?:|www\.)|\s+", text_of(item) or ""))
    bare = re.compile(r"[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}(?:/\S*)?")
    return list(dict.fromkeys(url for part in parts for url in find_urls(part) or bare.findall(part)[:1]))


def count_of(value: Any) -> float | None:
    """From a number, or a string such as `1.2万`. None for anything else."""
    if isinstance(value, int | float):
        return float(value) if 0 <= value < math.inf else None
    found = _COUNT.fullmatch(text_of(value) or "")
    return float(found[1].replace(",", "")) * _SCALES[found[2]] if found else None


def language_of(value: Any) -> str | None:
    name = text_of(value) or ""
    return language_from_name(name) or language_from_tag(name)


def domain_of(value: Any) -> Domain | None:
    name = re.sub(r"[\W_]+", "", text_of(value) or "").lower()
    return next((domain for domain in DOMAINS if name in (domain, *_DOMAIN_NAMES.get(domain, "").split())), None)
