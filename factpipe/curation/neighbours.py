"""Finds the pairs of embeddings that are nearly alike: exactly, or for many through random halving trees."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]
Rows = NDArray[np.intp]

EXACT_UP_TO = 20_000
_MISSED = 0.005
"""The share of the pairs at the very threshold that the trees may miss."""
_LEAF, _ROWS_AT_ONCE = 128, 512


def near_pairs(vectors: Vectors, least: float) -> set[tuple[int, int]]:
    """Each pair of rows, the lower first, whose cosine is at least `least`."""
    depth, trees = _forest(vectors, least)
    found = _in_leaves(vectors, least, depth, trees) if trees else _among_all(vectors, least)
    return {pair for a, b in found for pair in zip(a[a < b].tolist(), b[a < b].tolist(), strict=True)}


def _forest(vectors: Vectors, least: float) -> tuple[int, int]:
    """The trees' depth and number. No trees, where comparing all pairs takes no longer."""
    if len(vectors) <= EXACT_UP_TO:
        return 0, 0
    depth = math.ceil(math.log2(len(vectors) / _LEAF))
    # What all embeddings share hides in their cosine, and does not help to keep two on one side of a cut.
    spread = max(1e-3, 1 - float(np.linalg.norm(vectors.mean(axis=0))) ** 2)
    together = (1 - math.acos(max(0, 1 - (1 - least) / spread)) / math.pi) ** depth
    trees = math.ceil(math.log(_MISSED) / math.log1p(-min(together, 0.99)))
    return depth, trees if trees < 2**depth / 4 else 0


def _among_all(vectors: Vectors, least: float) -> Iterator[tuple[Rows, Rows]]:
    for start in range(0, len(vectors), _ROWS_AT_ONCE):
        cosines = vectors[start : start + _ROWS_AT_ONCE] @ vectors[start:].T
        a, b = np.divmod(np.flatnonzero(cosines >= least), cosines.shape[1])
        yield a + start, b + start


def _in_leaves(vectors: Vectors, least: float, depth: int, trees: int) -> Iterator[tuple[Rows, Rows]]:
    rng, step = np.random.default_rng(0), _ROWS_AT_ONCE // _LEAF
    # A few rows stand twice, so that every leaf has one size.
    rows = np.resize(np.arange(len(vectors)), (1, math.ceil(len(vectors) / 2**depth) * 2**depth))
    for _ in range(trees):
        leaves = rows
        for sides in rng.standard_normal((depth, vectors.shape[1]), np.float32) @ vectors.T:
            half = leaves.shape[1] // 2
            leaves = np.take_along_axis(leaves, sides[leaves].argpartition(half), 1).reshape(-1, half)
        for some in np.split(leaves, range(step, len(leaves), step)):
            block = vectors[some]
            cosines = block @ block.transpose(0, 2, 1)
            leaf, a, b = np.unravel_index(np.flatnonzero(cosines >= least), cosines.shape)
            yield some[leaf, a], some[leaf, b]
