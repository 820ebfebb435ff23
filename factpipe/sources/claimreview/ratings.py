"""From a rating's text to a label. A rating that is not known gives none."""

import tomllib
import unicodedata
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import regex

from factpipe.config import Reading
from factpipe.schema.vocabulary import Label
from factpipe.sources.files.broken_rows import BrokenRows
from factpipe.sources.files.columns import Columns
from factpipe.sources.files.rows import read_rows
from factpipe.sources.files.streams import DataFile
from factpipe.sources.labels import cell_text, read_label
from factpipe.util.errors import InputError

_COLUMNS = Columns(required={"rating": ["rating"], "label": ["label"]})
_CLAUSE_END = regex.compile(r"[.:;!,](?:\s|$)|[。：；！，।؛،(（|]|\s[-–—]\s")
_RESERVATION = regex.compile(
    r"\b(?:but|however|except|if|only|pero|aunque|mas|porem|mais|aber|jedoch|लेकिन|لكن)\b|但|しかし"
)


def _normalised(rating: str) -> str:
    """Strip case, accents and punctuation, so that a slug such as `mostly-false` is the same rating."""
    letters = regex.sub(r"(?<=\p{Latin}|\p{Arabic})\p{M}+", "", unicodedata.normalize("NFKD", rating.casefold()))
    return " ".join(regex.findall(r"[\p{L}\p{M}\p{N}?]+", letters))


def read_ratings(path: Path, reading: Reading) -> dict[str, Label]:
    file, ratings = DataFile(path), dict[str, Label]()
    for row in read_rows(file, _COLUMNS, reading.encoding, BrokenRows(file, strict=True)):
        where, rating = f"{file}, {row.place}", _normalised(cell_text(row.values["rating"] or ""))
        label = read_label(row.values["label"], reading, where)
        if not rating or label == "conflicting":
            raise InputError(f"{where}: give a rating, and supported, refuted or nei as its label.")
        if ratings.setdefault(rating, label) != label:
            raise InputError(f'{where}: "{row.values["rating"]}" has another label further up.')
    return ratings


@cache
def _shipped_ratings() -> dict[str, Label]:
    languages = tomllib.loads(Path(__file__).with_name("ratings.toml").read_text("utf-8"))
    return {
        _normalised(rating): label
        for labels in languages.values()
        for label, ratings in labels.items()
        for rating in ratings.split(",")
    }


class RatingMap:
    def __init__(self, own: Mapping[str, Label]) -> None:
        self._known = _shipped_ratings() | {_normalised(rating): label for rating, label in own.items()}

    def label(self, rating: str) -> Label | None:
        """Return the label of the whole text, else of its first clause ("False. It…") unless the rest takes it back."""
        if label := self._known.get(_normalised(rating)):
            return label
        first, *rest = _CLAUSE_END.split(rating, maxsplit=1)
        label, following = self._known.get(_normalised(first)), _normalised("".join(rest))
        contradicted = self._known.get(following, label) != label
        return None if contradicted or (label != "nei" and _RESERVATION.match(following)) else label
