"""Tells when two texts are nearly the same."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from factpipe.text.urls import strip_urls
from factpipe.text.words import words

Shingles = frozenset[tuple[str, ...]]
NEAR_DUPLICATE = 0.7
"""The least Jaccard similarity of two claims that say the same."""
_MIN_SHARED_SHINGLES = 0.5


def shingles(text: str) -> Shingles:
    """Every run of three words."""
    tokens = words(strip_urls(text))
    return frozenset(tuple(tokens[i : i + 3]) for i in range(max(1, len(tokens) - 2)) if tokens)


def is_near_copy(a: Shingles, b: Shingles) -> bool:
    """Whether half of the shorter text stands in the longer, so that an excerpt or a quotation counts."""
    return bool(a and b) and len(a & b) >= _MIN_SHARED_SHINGLES * min(len(a), len(b))


def jaccard(a: frozenset[str], b: frozenset[str]) -> float:
    return len(a & b) / len(a | b) if a or b else 0.0


def similar_pairs(texts: Sequence[str], threshold: float) -> Iterator[tuple[int, int]]:
    """Every pair of positions whose word sets have at least this Jaccard similarity.

    Two such sets must share one of their few rarest words, which spares comparing all pairs.
    """
    sets = [frozenset(words(text)) for text in texts]
    frequency = Counter(word for word_set in sets for word in word_set)
    holders: defaultdict[str, list[int]] = defaultdict(list)
    for position, word_set in enumerate(sets):
        may_differ = len(word_set) - math.ceil(threshold * len(word_set) - 1e-9)
        rarest = sorted(word_set, key=lambda word: (frequency[word], word))[: may_differ + 1]
        for other in sorted({other for word in rarest for other in holders[word]}):
            if jaccard(word_set, sets[other]) >= threshold:
                yield other, position
        for word in rarest:
            holders[word].append(position)
