"""For a dry run: placeholders for the domains and claims that are not made yet, so that later stages can be counted."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

from factpipe.curation.base import Curator, Draft, Drafted
from factpipe.curation.written import ClaimsAnswer
from factpipe.models.messages import NOT_ASKED
from factpipe.models.money.estimate import EstimatingGateway, NotAskedError
from factpipe.models.structured import Failure
from factpipe.schema.records.benchmark import Candidate, ItemDomain, Pair
from factpipe.schema.vocabulary import Domain

_UNANSWERED = Failure(NOT_ASKED)


@dataclass(frozen=True)
class ProjectingCurator:
    """Every note falls in a chosen domain, and gives two claims."""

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
        # Like the notes that are known, since a slice's new claims push its old ones out of the test set.
        known = [row.domain for row in assigned if isinstance(row, ItemDomain) and row.domain in self.domains]
        domains = cycle(known or self.domains)
        return [
            ItemDomain(item_id=c.item_id, language=c.language, domain=next(domains), method="")
            if row == _UNANSWERED
            else row
            for c, row in zip(candidates, assigned, strict=True)
        ]

    def draft_claims(self, pairs: Sequence[Pair]) -> Sequence[Drafted]:
        try:
            return self.real.draft_claims(pairs)
        except NotAskedError:
            self.gateway.projecting = True
            return [[Draft(c.claim, c.label, "", "") for c in ClaimsAnswer.assumed(p.item_id).claims] for p in pairs]
