"""Intervals and paired tests for means and weighted means, resampling whole clusters."""

from collections.abc import Hashable, Sequence

import numpy as np

from factpipe.scoring.counts import Floats, cluster_sums
from factpipe.scoring.resampling import MIN_UNITS, chunks, resampled


def mean_interval(
    values: Sequence[float], clusters: Sequence[Hashable], draws: int, seed: int
) -> tuple[float, float] | None:
    return ratio_intervals([np.column_stack([values, np.ones(len(values))])], clusters, draws, seed)[0]


def ratio_intervals(
    terms: Sequence[Floats], clusters: Sequence[Hashable], draws: int, seed: int
) -> list[tuple[float, float] | None]:
    """95%, for each array's first column summed over its second. None where too few clusters have a weight."""
    if not terms:
        return []
    sums = cluster_sums(np.hstack(terms), clusters)
    rng, copies = np.random.default_rng([seed, 2]), np.ones(len(sums), np.intp)
    totals = np.concatenate([resampled(copies, size, rng) @ sums for size in chunks(draws, len(sums))])
    intervals: list[tuple[float, float] | None] = []
    for above in range(0, sums.shape[1], 2):
        drawn = totals[totals[:, above + 1] > 0]
        low, high = np.percentile(drawn[:, above] / drawn[:, above + 1], [2.5, 97.5]) if len(drawn) else (0, 0)
        intervals.append((float(low), float(high)) if np.count_nonzero(sums[:, above + 1]) >= MIN_UNITS else None)
    return intervals


def sign_flip_p_value(differences: Sequence[float], clusters: Sequence[Hashable], draws: int, seed: int) -> float:
    """The two-sided paired permutation test of a mean difference."""
    sums, rng = cluster_sums(differences, clusters), np.random.default_rng([seed, 3])
    flipped = np.concatenate([rng.choice([-1.0, 1.0], (size, len(sums))) @ sums for size in chunks(draws, len(sums))])
    return (int(np.count_nonzero(np.abs(flipped) >= abs(sums.sum()) - 1e-9)) + 1) / (draws + 1)
