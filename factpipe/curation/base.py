"""What a curator does: it assigns domains and drafts claims."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from factpipe.records import Candidate, ItemDomain, Pair
from factpipe.vocabulary import Label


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


class Curator(Protocol):
    def domain_recipe(self) -> dict[str, Any]: ...

    def assign_domains(self, candidates: Sequence[Candidate]) -> list[ItemDomain]: ...

    def claim_recipe(self) -> dict[str, Any]: ...

    def draft_claims(self, pairs: Sequence[Pair]) -> list[list[Draft] | Rejection]:
        """Per pair, at least one draft or why there is none. A model's failure is raised."""
