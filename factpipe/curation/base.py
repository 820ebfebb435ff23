"""What a curator does: it assigns domains and drafts claims."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from factpipe.models.structured import Failure
from factpipe.records.benchmark import Candidate, Dropped, ItemDomain, Pair
from factpipe.vocabulary import Asset, Label


@dataclass(frozen=True)
class Draft:
    text: str
    label: Label
    method: str
    labelled_by: str
    confidence: float | None = None
    prompt_hash: str | None = None


@dataclass(frozen=True)
class Rejection:
    reason: str
    detail: str | None = None

    def of(self, pair: Pair, stage: Asset) -> Dropped:
        return Dropped(stage=stage, item_id=pair.item_id, language=pair.language, domain=pair.domain, **vars(self))


Drafted = list[Draft] | Rejection | Failure


class Curator(Protocol):
    def domain_recipe(self) -> dict[str, Any]: ...

    def assign_domains(self, candidates: Sequence[Candidate]) -> Sequence[ItemDomain | Failure]: ...

    def claim_recipe(self) -> dict[str, Any]: ...

    def draft_claims(self, pairs: Sequence[Pair]) -> Sequence[Drafted]:
        """Per pair, at least one draft or why there is none."""
