"""Fits a baseline on a slice's training claims or, where it has none, by grouped cross-validation."""

from collections.abc import Sequence
from typing import Protocol

from factpipe.schema.vocabulary import Label, Split
from factpipe.systems.base import Answer, Baseline
from factpipe.util.hashing import hash_value

_FOLDS = 5


class Example(Protocol):
    @property
    def claim_id(self) -> str: ...
    @property
    def text(self) -> str: ...
    @property
    def label(self) -> Label: ...
    @property
    def split(self) -> Split: ...
    @property
    def cluster_id(self) -> str: ...


def run_baseline(baseline: Baseline, claims: Sequence[Example]) -> dict[str, Answer]:
    """By claim id, for the test claims. No claim is judged by a fit that saw its own cluster."""
    train = [claim for claim in claims if claim.split == "train"]
    test = [claim for claim in claims if claim.split == "test"]
    if train:
        rounds = [(train, test)]
    else:
        clusters = sorted({claim.cluster_id for claim in test}, key=hash_value)
        fold = {cluster: index % _FOLDS for index, cluster in enumerate(clusters)}
        rounds = [
            ([c for c in test if fold[c.cluster_id] != held], [c for c in test if fold[c.cluster_id] == held])
            for held in range(_FOLDS)
        ]
    answers: dict[str, Answer] = {}
    for seen, unseen in rounds:
        if unseen:
            verdicts = baseline.fit_predict([(c.text, c.label) for c in seen], [c.text for c in unseen])
            answers |= {claim.claim_id: Answer(verdict) for claim, verdict in zip(unseen, verdicts, strict=True)}
    return answers
