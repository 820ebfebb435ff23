"""Intervals and paired tests for means and weighted means, resampling whole clusters."""

from collections.abc import Hashable, Sequence

import numpy as np

from factpipe.scoring.counts import Floats, cluster_sums
from factpipe.scoring.resampling import MIN_UNITS, chunk_sizes, draw_counts, percentile_interval


def mean_interval(
    values: Sequence[float], clusters: Sequence[Hashable], draws: int, seed: int
) -> tuple[float, float] | None:
    return ratio_intervals([np.column_stack([values, np.ones(len(values))])], clusters, draws, seed)[0]


def ratio_intervals(
    terms: Sequence[Floats], clusters: Sequence[Hashable], draws: int, seed: int
) -> list[tuple[float, float] | None]:
    """Return the 95% interval of sum(column 0) / sum(column 1) per array. None if too few clusters have a weight."""
    if not terms:
        return []
    sums = cluster_sums(np.hstack(terms), clusters)
    rng, copies = np.random.default_rng([seed, 2]), np.ones(len(sums), np.intp)
    totals = np.concatenate([draw_counts(copies, size, rng) @ sums for size in chunk_sizes(draws, len(sums))])
    intervals: list[tuple[float, float] | None] = []
    for above in range(0, sums.shape[1], 2):
        drawn = totals[totals[:, above + 1] > 0]
        ends = percentile_interval(drawn[:, above] / drawn[:, above + 1]) if len(drawn) else (0.0, 0.0)
        intervals.append(ends if np.count_nonzero(sums[:, above + 1]) >= MIN_UNITS else None)
    return intervals


def sign_flip_p_value(differences: Sequence[float], clusters: Sequence[Hashable], draws: int, seed: int) -> float:
    """Return the p-value of a mean difference, by a two-sided paired permutation test."""
    sums, rng = cluster_sums(differences, clusters), np.random.default_rng([seed, 3])
    signs = (rng.choice([-1.0, 1.0], (size, len(sums))) for size in chunk_sizes(draws, len(sums)))
    flipped = np.concatenate([chunk @ sums for chunk in signs])
    return (int(np.count_nonzero(np.abs(flipped) >= abs(sums.sum()) - 1e-9)) + 1) / (draws + 1)
