"""METEOR with NLTK's defaults and NLTK's values, preparing each sentence once however often it is used."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from nltk.stem.porter import PorterStemmer
from nltk.tokenize import wordpunct_tokenize

from factpipe.text.words import segmented

_ALPHA, _BETA, _GAMMA = 0.9, 3.0, 0.5


@dataclass(frozen=True, slots=True)
class _Sentence:
    words: list[str]
    stems: list[str]


class Meteor:
    def __init__(self, synonyms: Callable[[str], Collection[str]] | None) -> None:
        self._stem = lru_cache(200_000)(PorterStemmer().stem)
        self._synonyms = lru_cache(200_000)(synonyms) if synonyms else None
        self._prepared = lru_cache(20_000)(self._prepare)

    def _prepare(self, text: str) -> _Sentence:
        words = [word.lower() for word in wordpunct_tokenize(segmented(text))]
        return _Sentence(words, [self._stem(word) for word in words])

    def __call__(self, reference: str, candidate: str) -> float:
        ours, theirs = self._prepared(candidate), self._prepared(reference)
        matches = self._align(ours, theirs)
        if not matches:
            return 0.0
        precision, recall = len(matches) / len(ours.words), len(matches) / len(theirs.words)
        f_mean = precision * recall / (_ALPHA * precision + (1 - _ALPHA) * recall)
        chunks = 1 + sum(b != (a[0] + 1, a[1] + 1) for a, b in pairwise(sorted(matches.items())))
        return float(f_mean * (1 - _GAMMA * (chunks / len(matches)) ** _BETA))

    def _align(self, candidate: _Sentence, reference: _Sentence) -> dict[int, int]:
        """Exact words, then stems, then synonyms of stems. Each pass runs from the end, as NLTK's does."""
        matches: dict[int, int] = {}
        free: dict[str, list[int]] = {}
        for ours, theirs in ((candidate.words, reference.words), (candidate.stems, reference.stems)):
            taken = set(matches.values())
            free = {}
            for position, word in enumerate(theirs):
                if position not in taken:
                    free.setdefault(word, []).append(position)
            for position in range(len(ours) - 1, -1, -1):
                if position not in matches and (places := free.get(ours[position])):
                    matches[position] = places.pop()
        if self._synonyms:
            for position in range(len(candidate.stems) - 1, -1, -1):
                if position not in matches:
                    shared = free.keys() & self._synonyms(candidate.stems[position])
                    if options := [free[word] for word in shared if free[word]]:
                        matches[position] = max(options, key=lambda places: places[-1]).pop()
        return matches
