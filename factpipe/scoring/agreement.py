"""How far raters agree, and which threshold agrees best with them."""

from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import combinations
from statistics import fmean

THRESHOLDS = [step / 100 for step in range(101)]


def agreement(rows: Sequence[Sequence[Hashable]]) -> tuple[float, float | None]:
    """Return the share of agreeing pairs of raters, and kappa (Cohen's for two, else Fleiss's). A row is one item."""
    observed = fmean(fmean(a == b for a, b in combinations(row, 2)) for row in rows)
    first = second = Counter(rating for row in rows for rating in row)
    if all(len(row) == 2 for row in rows):
        first, second = (Counter(column) for column in zip(*rows, strict=True))
    by_chance = sum(first[rating] * second[rating] for rating in first) / (first.total() * second.total())
    return observed, None if by_chance == 1 else (observed - by_chance) / (1 - by_chance)


def wilson(hits: int, count: int) -> tuple[float, float]:
    """Return Wilson's 95% interval of a share."""
    from scipy.stats import binomtest

    low, high = binomtest(hits, count).proportion_ci(method="wilson")
    return float(low), float(high)


def sweep(scores: Sequence[float], truths: Sequence[bool]) -> list[float]:
    """Return the accuracy at each of `THRESHOLDS`."""
    return [
        fmean((score > limit) == truth for score, truth in zip(scores, truths, strict=True)) for limit in THRESHOLDS
    ]


def best_threshold(accuracies: Sequence[float]) -> float:
    """Return the most accurate threshold: of several, the middle one, which leaves the most room on both sides."""
    best = [limit for limit, accuracy in zip(THRESHOLDS, accuracies, strict=True) if accuracy == max(accuracies)]
    return best[len(best) // 2]
