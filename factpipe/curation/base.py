"""What a curator does, and how each kind of source's candidates become claims."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

from factpipe.models.structured import Failure
from factpipe.schema.records.benchmark import Candidate, Document, Dropped, ItemDomain, Pair
from factpipe.schema.vocabulary import Label


@dataclass(frozen=True)
class Draft:
    text: str
    label: Label
    method: str
    labelled_by: str
    confidence: float | None = None
    prompt_hash: str | None = None
    explanation: str | None = None
    risk: float | None = None
    evidence: Sequence[Document] = ()


@dataclass(frozen=True)
class Rejection:
    reason: str
    detail: str | None = None

    def of(self, pair: Pair, stage: str) -> Dropped:
        return Dropped(stage=stage, item_id=pair.item_id, language=pair.language, domain=pair.domain, **vars(self))


Drafted = list[Draft] | Rejection | Failure
Filtered = Pair | Rejection | Failure
FindEvidence = Callable[[Sequence[str], int], list[list[Document] | Failure]]
"""The best so many documents for each query."""


class Curator(Protocol):
    def domain_recipe(self) -> dict[str, Any]: ...

    def assign_domains(self, candidates: Sequence[Candidate]) -> Sequence[ItemDomain | Failure]: ...

    def claim_recipe(self) -> dict[str, Any]: ...

    def draft_claims(self, pairs: Sequence[Pair]) -> Sequence[Drafted]:
        """Per pair, at least one draft or why there is none."""


class CurationStrategy:
    """By default every candidate is kept, and is itself the claim."""

    method: ClassVar[str] = ""
    keeps_split: ClassVar[bool] = False
    """Whether its claims pass whole, with their own ids and split."""
    reads_evidence: ClassVar[bool] = False

    def check_ready(self) -> None:
        """Raises if the config lacks what it needs."""

    def filter_recipe(self) -> dict[str, Any]:
        return {}

    def filter(self, pairs: Sequence[Pair]) -> Sequence[Filtered]:
        return pairs

    def claim_recipe(self) -> dict[str, Any]:
        return {}

    def draft_claims(self, pairs: Sequence[Pair], find_evidence: FindEvidence) -> Sequence[Drafted]:
        return [
            [Draft(pair.text, pair.label, self.method, pair.publisher or "an unnamed publisher")]
            if pair.label
            else Rejection("no_label")
            for pair in pairs
        ]
