"""TrendFact's influence: how far a claim has spread, times the harm if it is false."""

from collections.abc import Mapping
from typing import Literal

import numpy as np

from factpipe.scoring.counts import Floats

Mode = Literal["paper", "code"]
WEIGHTS = {"views": 0.05, "discussions": 0.2, "engagements": 0.15, "posts": 0.6}
_WIDEST_RATIO = 10


def influence(indicators: Mapping[str, Floats], risk: Floats, mode: Mode = "paper") -> Floats | None:
    """Return each claim's influence, or None if no indicator tells the claims' reach. NaN is a missing value."""
    present = {name: values for name, values in indicators.items() if not np.isnan(values).all()}
    if not any(np.nanmax(values) > 0 for values in present.values()):
        return None
    scaled = np.log1p if mode == "paper" else _as_in_the_code
    reach = sum(WEIGHTS[name] * scaled(_completed(values)) for name, values in present.items())
    scores: Floats = (1.0 if np.isnan(risk).all() else _completed(risk)) * np.asarray(reach)
    least = scores[scores > 0].min()
    scores = np.maximum(scores, least)
    if (ratio := scores.max() / least) > _WIDEST_RATIO:
        return np.asarray(least * (scores / least) ** (np.log(_WIDEST_RATIO) / np.log(ratio)))
    return np.asarray(scores)


def relative(scores: Floats) -> Floats:
    """Rescale the scores, from 0 for the least influential to just under 1 for the most."""
    return np.asarray((scores - scores.min()) / (scores.max() - scores.min() + 1e-8))


def _completed(values: Floats) -> Floats:
    return np.where(np.isnan(values), np.nanpercentile(values, 25), values)


def _as_in_the_code(values: Floats) -> Floats:
    positive = values[values > 0]
    logs = np.log1p(np.maximum(values, max(1, 0.1 * positive.min()) if len(positive) else 1))
    low, high = np.percentile(logs, [10, 90])
    # The sigmoid, in a form that cannot overflow where the two percentiles are equal.
    return np.asarray(0.2 + 0.6 * (1 + np.tanh((logs - low) / (high - low + 1e-8) / 2)) / 2)
