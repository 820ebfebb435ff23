"""A system's scores on two separate sets of claims, compared as if both had the same mix of labels."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from factpipe.scoring.counts import Floats
from factpipe.scoring.resampling import percentile_interval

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
    """Return the labels that both sets have enough of. A rarer one cannot be weighted up to the other's share."""
    ours, theirs = (Counter(label for label, _ in judged) for judged in (a, b))
    return sorted(label for label, count in (ours & theirs).items() if count >= _MIN_PER_LABEL)


def _confusion(judged: Judged, labels: Sequence[str]) -> Floats:
    """Return the confusion matrix: a row per label, and a column per label plus one for any other verdict."""
    counts = np.zeros((len(labels), len(labels) + 1))
    for label, verdict in judged:
        if label in labels:
            counts[labels.index(label), labels.index(verdict) if verdict in labels else -1] += 1
    return counts


def _metrics(confusions: Floats, mix: Floats) -> dict[str, Floats]:
    """Return accuracy and macro-F1 per draw, with each row weighted to its label's share of `mix`."""
    shares = confusions / confusions.sum(axis=-1, keepdims=True) * mix[:, None]
    hits, said = np.diagonal(shares, axis1=1, axis2=2), shares.sum(axis=1)[:, :-1]
    return {"accuracy": hits.sum(axis=-1), "macro_f1": (2 * hits / (said + mix)).mean(axis=-1)}


def contrast(a: Judged, b: Judged, draws: int, seed: int) -> dict[str, Contrast] | None:
    """Compare two sets on each metric, by an unpaired bootstrap within each label. None if either is too small."""
    labels, rng = shared_labels(a, b), np.random.default_rng([seed, 4])
    tables = [_confusion(judged, labels) for judged in (a, b)]
    if min(table.sum() for table in tables) < MIN_CLAIMS:
        return None
    pooled = (tables[0] + tables[1]).sum(axis=1)
    mix = pooled / pooled.sum()
    observed_a, observed_b = (_metrics(table[None], mix) for table in tables)
    drawn_a, drawn_b = (_metrics(_resample(table, draws, rng), mix) for table in tables)
    results = {}
    for name in observed_a:
        gaps = drawn_a[name] - drawn_b[name]
        low, high = percentile_interval(gaps)
        across = min(np.count_nonzero(gaps <= 1e-12), np.count_nonzero(gaps >= -1e-12))
        p_value = min(1.0, 2 * (int(across) + 1) / (draws + 1))
        results[name] = Contrast(float(observed_a[name][0]), float(observed_b[name][0]), low, high, p_value)
    return results


def _resample(confusion: Floats, draws: int, rng: np.random.Generator) -> Floats:
    return np.stack([rng.multinomial(int(row.sum()), row / row.sum(), draws) for row in confusion], 1, dtype=np.float64)
