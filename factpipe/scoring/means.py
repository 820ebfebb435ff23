"""Intervals and paired tests for means and weighted means, resampling whole clusters."""

from collections.abc import Hashable, Iterator, Sequence

import numpy as np

from factpipe.scoring.counts import Floats
from factpipe.scoring.resampling import MIN_UNITS, resampled

_CELLS_AT_ONCE = 2_000_000


def _cluster_sums(values: Sequence[float], clusters: Sequence[Hashable]) -> Floats:
    numbers: dict[Hashable, int] = {}
    units = [numbers.setdefault(cluster, len(numbers)) for cluster in clusters]
    return np.bincount(units, np.asarray(values, np.float64)).astype(np.float64)


def _chunks(draws: int, units: int) -> Iterator[int]:
    step = max(1, _CELLS_AT_ONCE // units)
    return (min(step, draws - start) for start in range(0, draws, step))


def mean_interval(
    values: Sequence[float], clusters: Sequence[Hashable], draws: int, seed: int, weights: Sequence[float] | None = None
) -> tuple[float, float] | None:
    """95%, for the sum of `values` over the sum of `weights`, which are 1 by default. None with too few clusters."""
    sums = np.column_stack([_cluster_sums(v, clusters) for v in (values, weights or [1.0] * len(values))])
    if len(sums) < MIN_UNITS:
        return None
    rng, copies = np.random.default_rng([seed, 2]), np.ones(len(sums), np.intp)
    totals = np.concatenate([resampled(copies, size, rng) @ sums for size in _chunks(draws, len(sums))])
    low, high = np.percentile(totals[:, 0] / totals[:, 1], [2.5, 97.5])
    return float(low), float(high)


def sign_flip_p_value(differences: Sequence[float], clusters: Sequence[Hashable], draws: int, seed: int) -> float:
    """The two-sided paired permutation test of a mean difference."""
    sums, rng = _cluster_sums(differences, clusters), np.random.default_rng([seed, 3])
    flipped = np.concatenate([rng.choice([-1.0, 1.0], (size, len(sums))) @ sums for size in _chunks(draws, len(sums))])
    return (int(np.count_nonzero(np.abs(flipped) >= abs(sums.sum()) - 1e-9)) + 1) / (draws + 1)
