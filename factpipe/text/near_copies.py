"""Tells when two texts are nearly the same."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from factpipe.text.urls import strip_urls
from factpipe.text.words import words

Shingles = frozenset[tuple[str, ...]]
NEAR_DUPLICATE = 0.7
"""The least Jaccard similarity of two claims that say the same."""
_MIN_SHARED_SHINGLES = 0.5
_ROWS_AT_ONCE = 2_000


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
    """Every pair of positions, the lower first, whose word sets have at least this Jaccard similarity.

    Two such sets must share two of their few rarest words, which spares comparing all pairs.
    """
    sets = [frozenset(words(text)) for text in texts]
    frequency = Counter(word for word_set in sets for word in word_set)
    ranks = {word: rank for rank, word in enumerate(sorted(frequency, key=lambda word: (frequency[word], word)))}
    ranked, sizes = [sorted(map(ranks.__getitem__, own)) for own in sets], np.array(list(map(len, sets)))
    # The share of its words that the larger set of a pair must have in common with the other, and the smaller.
    as_larger, as_smaller = (
        _rarest(ranked, share, len(ranks)) for share in (threshold, 2 * threshold / (1 + threshold))
    )
    holders = as_smaller.T.tocsr()
    for start in range(0, len(sets), _ROWS_AT_ONCE):
        shared = (as_larger[start : start + _ROWS_AT_ONCE] @ holders).tocoo()
        a, b = shared.row + start, shared.col
        is_ordered = (sizes[b] < sizes[a]) | ((sizes[b] == sizes[a]) & (b < a))
        likely = is_ordered & ((shared.data > 1) | (threshold * sizes[a] <= 1 + 1e-9))
        for larger, smaller in zip(a[likely].tolist(), b[likely].tolist(), strict=True):
            if jaccard(sets[larger], sets[smaller]) >= threshold:
                yield min(larger, smaller), max(larger, smaller)


def first_of_group(count: int, pairs: Iterable[tuple[int, int]]) -> list[int]:
    """For each position, the lowest one that a chain of pairs joins it to."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    edges = np.array(list(pairs), np.intp).reshape(-1, 2)
    _, groups = connected_components(coo_array((np.ones(len(edges)), edges.T), shape=(count, count)), directed=False)
    return list(np.unique(groups, return_index=True)[1][groups].tolist())


def _rarest(ranked: Sequence[Sequence[int]], share: float, width: int) -> Any:
    """A sparse row per set: as many of its rarest words as may differ, and two more."""
    from scipy.sparse import csr_array

    heads = [own[: len(own) - math.ceil(share * len(own) - 1e-9) + 2] for own in ranked]
    columns = np.fromiter(chain.from_iterable(heads), np.int32)
    starts = np.cumsum([0, *map(len, heads)])
    return csr_array((np.ones(len(columns), np.int32), columns, starts), shape=(len(heads), width))
