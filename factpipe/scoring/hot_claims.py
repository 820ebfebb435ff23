"""TrendFact's ECS, for an explanation, and HCPI, for a set of claims weighted by influence."""

import math
from collections.abc import Iterable
from typing import Any, Literal

from factpipe.schema.vocabulary import LABELS
from factpipe.util.errors import InputError, require_same_length

Consistency = Literal["divergent", "partial", "full"]
_RIGHT: dict[Consistency, float] = {"divergent": 0.6, "partial": 0.8, "full": 1.0}
_PENALTIES = {("supported", "refuted"): -2.0, ("nei", "refuted"): -1.0}


def ecs_of(is_right: bool, consistency: Consistency) -> float:
    return _RIGHT[consistency] if is_right else 0.2 if consistency == "divergent" else 0.4


def contribution(gold: str, predicted: str | None, influence: float, ecs: float) -> float:
    """Return what one claim adds to the numerator of HCPI."""
    return influence * (ecs if predicted == gold else _PENALTIES.get((gold, predicted or ""), 0.0))


def hcpi(
    gold: Iterable[str], predicted: Iterable[str | None], influence: Iterable[float], ecs: Iterable[float | None]
) -> float:
    """Return TrendFact's HCPI, from -2 to 1. A prediction of None is wrong, and only a right one needs an ECS."""
    given: dict[str, Iterable[Any]] = {"gold": gold, "predicted": predicted, "influence": influence, "ecs": ecs}
    columns = {name: list(values) for name, values in given.items()}
    require_same_length(columns)
    earned, weights = [], []
    for label, verdict, weight, score in zip(*columns.values(), strict=True):
        verdict = verdict if verdict == verdict else None
        if label not in LABELS or verdict not in (None, *LABELS):
            wrong = verdict if label in LABELS else label
            raise InputError(f"{wrong!r} is not one of {', '.join(LABELS)}. See factpipe.parse_verdict.")
        if weight is None or not 0 <= weight < math.inf:
            raise InputError(f"An influence must be a number from 0 up, not {weight!r}.")
        if verdict == label and (score is None or not 0 <= score <= 1):
            raise InputError(f"A right verdict needs an ECS from 0 to 1, not {score!r}.")
        earned.append(contribution(label, verdict, weight, score or 0))
        weights.append(weight)
    if not any(weights):
        raise InputError("HCPI needs at least one claim with an influence above 0.")
    return math.fsum(earned) / math.fsum(weights)
