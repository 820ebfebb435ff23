"""For a dry run: placeholders for the domains and claims that are not made yet, so that later stages can be counted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from factpipe.curation.base import Curator, Draft, Drafted
from factpipe.curation.written import ClaimsAnswer, ModelCurator, WrittenClaim
from factpipe.hashing import hash_value
from factpipe.models.money.estimate import NOT_ASKED, EstimatingGateway, NotAskedError
from factpipe.models.structured import Failure
from factpipe.records.benchmark import Candidate, ItemDomain, Pair
from factpipe.vocabulary import Domain

_UNANSWERED = Failure(NOT_ASKED)
_CLAIM_WORDS = 20


def _placeholders(pair: Pair) -> ClaimsAnswer:
    """As long as a claim, and like no other, so that none is merged away."""

    def text(label: str) -> str:
        letters = hash_value([pair.item_id, label]) + hash_value([label, pair.item_id])
        return " ".join(letters[6 * word : 6 * word + 6] for word in range(_CLAIM_WORDS))

    return ClaimsAnswer(claims=[WrittenClaim(claim=text(label), label=label) for label in ("refuted", "supported")])


class _AuditingPlaceholders(ModelCurator):
    def _extract(self, pairs: Sequence[Pair]) -> list[ClaimsAnswer | Failure]:
        answers = super()._extract(pairs)
        assert isinstance(self.gateway, EstimatingGateway)
        self.gateway.projecting |= _UNANSWERED in answers
        return [_placeholders(p) if answer == _UNANSWERED else answer for p, answer in zip(pairs, answers, strict=True)]


@dataclass(frozen=True)
class ProjectingCurator:
    """Errs on the costly side: every note falls in a chosen domain, and gives two claims."""

    real: Curator
    gateway: EstimatingGateway
    domains: Sequence[Domain]

    def domain_recipe(self) -> dict[str, Any]:
        return self.real.domain_recipe()

    def claim_recipe(self) -> dict[str, Any]:
        return self.real.claim_recipe()

    def assign_domains(self, candidates: Sequence[Candidate]) -> list[ItemDomain | Failure]:
        try:
            assigned = self.real.assign_domains(candidates)
        except NotAskedError:
            assigned = [_UNANSWERED] * len(candidates)
        self.gateway.projecting |= _UNANSWERED in assigned
        return [
            ItemDomain(item_id=c.item_id, language=c.language, domain=self.domains[n % len(self.domains)], method="")
            if row == _UNANSWERED
            else row
            for n, (c, row) in enumerate(zip(candidates, assigned, strict=True))
        ]

    def draft_claims(self, pairs: Sequence[Pair]) -> list[Drafted]:
        curator = _AuditingPlaceholders(**vars(self.real)) if isinstance(self.real, ModelCurator) else self.real
        try:
            drafted = curator.draft_claims(pairs)
        except NotAskedError:
            drafted = [_UNANSWERED] * len(pairs)
        self.gateway.projecting |= _UNANSWERED in drafted
        blank = Draft("", "refuted", "placeholder", "")
        return [
            [replace(blank, text=c.claim, label=c.label) for c in _placeholders(pair).claims]
            if drafts == _UNANSWERED
            else drafts
            for pair, drafts in zip(pairs, drafted, strict=True)
        ]
