"""Tells when two texts are nearly the same."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
from SetSimilaritySearch import all_pairs, utils

from factpipe.util.text.urls import strip_urls
from factpipe.util.text.words import words

Shingles = frozenset[tuple[str, ...]]
NEAR_DUPLICATE = 0.7
"""The least Jaccard similarity of two claims that say the same."""
_MIN_SHARED_SHINGLES = 0.5
# It logs through the root logger, which would give that a handler and print each of our messages twice.
all_pairs.__globals__["logging"] = utils.logging = logging.getLogger("SetSimilaritySearch")


def shingles(text: str) -> Shingles:
    """Return every run of three words in the text."""
    tokens = words(strip_urls(text))
    return frozenset(tuple(tokens[i : i + 3]) for i in range(max(1, len(tokens) - 2)) if tokens)


def is_near_copy(a: Shingles, b: Shingles) -> bool:
    """Whether half of the shorter text stands in the longer, so that an excerpt or a quotation counts."""
    return bool(a and b) and len(a & b) >= _MIN_SHARED_SHINGLES * min(len(a), len(b))


def jaccard(a: frozenset[str], b: frozenset[str]) -> float:
    return len(a & b) / len(a | b) if a or b else 0.0


def similar_pairs(texts: Sequence[str], threshold: float) -> list[tuple[int, int]]:
    """Return each pair of positions, in order, whose word sets have at least this Jaccard similarity."""
    sets = {position: list(own) for position, text in enumerate(texts) if (own := set(words(text)))}
    positions, found = list(sets), all_pairs(list(sets.values()), "jaccard", threshold) if sets else ()
    return sorted((positions[min(a, b)], positions[max(a, b)]) for a, b, _ in found)


def similar_to(texts: Sequence[str], chosen: Iterable[int], threshold: float) -> list[tuple[int, int]]:
    """Return those of `similar_pairs` that hold a chosen position. Quicker where few are chosen."""
    sets = [frozenset(words(text)) for text in texts]
    counts, holders = Counter(chain.from_iterable(sets)), defaultdict(list)
    for a in chosen:
        # A text that lacks all these rare words cannot share enough of the rest.
        for word in sorted(sets[a], key=counts.__getitem__)[: len(sets[a]) - int(threshold * len(sets[a])) + 1]:
            holders[word].append(a)
    pairs = ((a, b) for b, own in enumerate(sets) for a in {a for word in own for a in holders.get(word, ())})
    return sorted({(min(a, b), max(a, b)) for a, b in pairs if a != b and jaccard(sets[a], sets[b]) >= threshold})


def first_of_group(size: int, pairs: Iterable[tuple[int, int]]) -> list[int]:
    """Return, for each position, the lowest one that a chain of pairs joins it to."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    edges = np.array(list(pairs), np.intp).reshape(-1, 2)
    _, groups = connected_components(coo_array((np.ones(len(edges)), edges.T), shape=(size, size)), directed=False)
    return list(np.unique(groups, return_index=True)[1][groups].tolist())
