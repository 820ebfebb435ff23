"""The leaderboard's columns that are sums over claims: explanation scores, HCPI and cost."""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np

from factpipe.scoring.counts import Floats
from factpipe.scoring.means import ratio_intervals

TEXT_MEASURES = ("bleu4", "rouge1", "rouge2", "rouge_l", "bertscore")
WITH_INTERVALS = ("hcpi", "ecs", *TEXT_MEASURES)
_LOWEST = {"hcpi": -2.0, "bertscore": -1.0}

Measures = Mapping[str, Mapping[str, tuple[float, float]]]
"""By column and claim id, a term of the numerator and one of the denominator. A claim left out voids the column."""


def measured_columns(
    measures: Sequence[Measures], claim_ids: Sequence[str], clusters: Sequence[Hashable], draws: int, seed: int
) -> list[dict[str, float]]:
    """For each system. All are resampled together, which costs little more than one."""
    columns: list[dict[str, float]] = [{} for _ in measures]
    resampled: dict[tuple[int, str], Floats] = {}
    for system, own in enumerate(measures):
        for name, terms in own.items():
            if not all(claim_id in terms for claim_id in claim_ids):
                continue
            pairs = np.array([terms[claim_id] for claim_id in claim_ids])
            if (total := pairs.sum(axis=0))[1] > 0:
                columns[system][name] = float(total[0] / total[1])
                resampled |= {(system, name): pairs} if name in WITH_INTERVALS else {}
    intervals = ratio_intervals(list(resampled.values()), clusters, draws, seed)
    for (system, name), ends in zip(resampled, intervals, strict=True):
        columns[system][f"{name}_low"], columns[system][f"{name}_high"] = ends or (_LOWEST.get(name, 0.0), 1.0)
    return columns
