"""Tells when two texts are nearly the same."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any

import numpy as np

from factpipe.util.text.urls import strip_urls
from factpipe.util.text.words import words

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


def similar_pairs(texts: Sequence[str], threshold: float) -> list[tuple[int, int]]:
    """In order, every pair of positions, the lower first, whose word sets have at least this Jaccard similarity.

    Two such sets must share two of their few rarest words, which spares comparing all pairs.
    """
    sets = _word_sets(texts)
    sizes, pairs = np.diff(sets.indptr), list[tuple[int, int]]()
    # The share of its words that the larger set of a pair must have in common with the other, and the smaller.
    as_larger, as_smaller = (_rarest(sets, share) for share in (threshold, 2 * threshold / (1 + threshold)))
    holders = as_smaller.T.tocsr()
    for start in range(0, len(texts), _ROWS_AT_ONCE):
        shared = (as_larger[start : start + _ROWS_AT_ONCE] @ holders).tocoo()
        likely = (shared.data > 1) | (threshold * sizes[shared.row + start] <= 1 + 1e-9)
        a, b = shared.row[likely] + start, shared.col[likely]
        is_ordered = (sizes[b] < sizes[a]) | ((sizes[b] == sizes[a]) & (b < a))
        a, b = a[is_ordered], b[is_ordered]
        common = (sets[a] * sets[b]).sum(axis=1)
        is_near = common / (sizes[a] + sizes[b] - common) >= threshold
        pairs += zip(np.minimum(a, b)[is_near].tolist(), np.maximum(a, b)[is_near].tolist(), strict=True)
    return sorted(pairs)


def _word_sets(texts: Sequence[str]) -> Any:
    """A sparse row per text, and a column per word, from the rarest to the commonest."""
    from scipy.sparse import csr_array

    numbers, columns, starts = defaultdict[str, int](count().__next__), array("q"), [0]
    for text in texts:
        columns.extend(map(numbers.__getitem__, set(words(text))))
        starts.append(len(columns))
    ranks = np.bincount(columns).argsort().argsort()
    sets = csr_array((np.ones(len(columns), np.int32), ranks[columns], starts), shape=(len(texts), len(ranks)))
    return sets.sorted_indices()


def _rarest(sets: Any, share: float) -> Any:
    """Of each set, as many of its rarest words as may differ, and two more."""
    sizes, heads = np.diff(sets.indptr), sets.copy()
    ends = sets.indptr[1:] - np.ceil(share * sizes - 1e-9) + 2
    heads.data[np.arange(sets.nnz) >= np.repeat(ends, sizes)] = 0
    heads.eliminate_zeros()
    return heads


def first_of_group(size: int, pairs: Iterable[tuple[int, int]]) -> list[int]:
    """For each position, the lowest one that a chain of pairs joins it to."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    edges = np.array(list(pairs), np.intp).reshape(-1, 2)
    _, groups = connected_components(coo_array((np.ones(len(edges)), edges.T), shape=(size, size)), directed=False)
    return list(np.unique(groups, return_index=True)[1][groups].tolist())
