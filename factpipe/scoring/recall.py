"""Recall of a ranking."""

from collections.abc import Sequence


def recall_at(ranked: Sequence[str], gold: set[str], depth: int) -> float:
    """With several gold documents, the share that is found."""
    return len(gold.intersection(ranked[:depth])) / len(gold)
