"""A system's scores on two separate sets of claims, compared as if both had the same mix of labels."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from factpipe.scoring.counts import Floats

Judged = Sequence[tuple[str, str | None]]
"""Each claim's label and the system's verdict."""
MIN_CLAIMS, _MIN_PER_LABEL = 20, 3


@dataclass(frozen=True)
class Contrast:
    a: float
    b: float
    low: float
    high: float
    """Of a minus b."""
    p_value: float


def shared_labels(a: Judged, b: Judged) -> list[str]:
    """A label that one set all but lacks cannot be weighted up to the other's share."""
    ours, theirs = (Counter(label for label, _ in judged) for judged in (a, b))
    return sorted(label for label, count in (ours & theirs).items() if count >= _MIN_PER_LABEL)


def _confusion(judged: Judged, labels: Sequence[str]) -> Floats:
    """A row per label, and a column per label and one more for any other verdict."""
    counts = np.zeros((len(labels), len(labels) + 1))
    for label, verdict in judged:
        if label in labels:
            counts[labels.index(label), labels.index(verdict) if verdict in labels else -1] += 1
    return counts


def _metrics(confusions: Floats, mix: Floats) -> dict[str, Floats]:
    """Per draw, with each row weighted to its label's share of `mix`."""
    shares = confusions / confusions.sum(axis=-1, keepdims=True) * mix[:, None]
    hits, said = np.diagonal(shares, axis1=1, axis2=2), shares.sum(axis=1)[:, :-1]
    return {"accuracy": hits.sum(axis=-1), "macro_f1": (2 * hits / (said + mix)).mean(axis=-1)}


def contrast(a: Judged, b: Judged, draws: int, seed: int) -> dict[str, Contrast] | None:
    """By metric, from an unpaired bootstrap within each label. None if either set is too small."""
    labels, rng = shared_labels(a, b), np.random.default_rng([seed, 4])
    tables = [_confusion(judged, labels) for judged in (a, b)]
    if min(table.sum() for table in tables) < MIN_CLAIMS:
        return None
    pooled = (tables[0] + tables[1]).sum(axis=1)
    mix = pooled / pooled.sum()
    observed = [_metrics(table[None], mix) for table in tables]
    resampled = [
        _metrics(
            np.stack([rng.multinomial(int(row.sum()), row / row.sum(), draws) for row in table], 1, dtype=np.float64),
            mix,
        )
        for table in tables
    ]
    results = {}
    for name in observed[0]:
        gaps = resampled[0][name] - resampled[1][name]
        low, high = np.percentile(gaps, [2.5, 97.5])
        across = min(np.count_nonzero(gaps <= 1e-12), np.count_nonzero(gaps >= -1e-12))
        p_value = min(1.0, 2 * (int(across) + 1) / (draws + 1))
        results[name] = Contrast(
            float(observed[0][name][0]), float(observed[1][name][0]), float(low), float(high), p_value
        )
    return results
