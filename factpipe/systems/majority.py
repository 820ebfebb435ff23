"""Always gives the commonest training label."""

from collections import Counter
from collections.abc import Sequence

from factpipe.schema.vocabulary import Label
from factpipe.systems.base import Baseline

_TIE_ORDER: tuple[Label, ...] = ("refuted", "supported", "nei", "conflicting")


def commonest(train: Sequence[tuple[str, Label]]) -> Label:
    counts = Counter(label for _, label in train)
    return max(_TIE_ORDER, key=lambda label: counts[label])


class Majority(Baseline):
    def fit_predict(self, train: Sequence[tuple[str, Label]], texts: Sequence[str]) -> list[Label]:
        return [commonest(train)] * len(texts)
