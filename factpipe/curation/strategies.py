"""How the notes, published benchmarks and CHEF become claims."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from pydantic import BaseModel

from factpipe.context import RunContext, once_per_run
from factpipe.curation.base import CurationStrategy, Curator, DraftOutcome, FilterOutcome, FindEvidence, Rejection
from factpipe.curation.extractive import ExtractiveCurator
from factpipe.curation.headlines import HeadlinesStrategy
from factpipe.curation.reviews import ReviewsStrategy
from factpipe.curation.voting import MajorityVote
from factpipe.curation.written import ModelCurator
from factpipe.models.structured import Failure, StructuredClient
from factpipe.schema.records.benchmark import Pair
from factpipe.schema.vocabulary import StrategyName
from factpipe.scoring.verdicts import parse_verdict


@dataclass(frozen=True)
class NotesStrategy(CurationStrategy):
    curator: Curator

    def claim_recipe(self) -> dict[str, Any]:
        return self.curator.claim_recipe()

    def draft_claims(self, pairs: Sequence[Pair], find_evidence: FindEvidence) -> Sequence[DraftOutcome]:
        return self.curator.draft_claims(pairs)


class PublishedStrategy(CurationStrategy):
    keeps_split = True
    method = "published"


class Guess(BaseModel):
    verdict: str
    typical: ClassVar = {"verdict": ""}


@dataclass(frozen=True)
class ChefFilter(PublishedStrategy):
    """With a curation model, a claim that most of its votes get right without evidence is dropped."""

    voters: MajorityVote | None

    def filter_recipe(self) -> dict[str, Any]:
        return self.voters.recipe("vote_verdict") if self.voters else {}

    def filter(self, pairs: Sequence[Pair]) -> Sequence[FilterOutcome]:
        if not self.voters:
            return pairs
        values = [{"claim": pair.text} for pair in pairs]
        easy = self.voters.majority(
            Guess,
            "vote_verdict",
            values,
            lambda n, guess: parse_verdict(guess.verdict) == pairs[n].label,
            "Finding easy claims",
        )
        return [
            e if isinstance(e, Failure) else Rejection("too_easy") if e else p for p, e in zip(pairs, easy, strict=True)
        ]


def curation_client(context: RunContext) -> StructuredClient | None:
    own = context.config.curation
    return context.client(own.model, effort=own.effort, max_tokens=own.max_tokens)


def curator_for(context: RunContext) -> Curator:
    client = curation_client(context)
    return ModelCurator(client) if client else ExtractiveCurator(context.config.curation, context.gateway)


@once_per_run
def strategies_for(context: RunContext) -> dict[StrategyName, CurationStrategy]:
    client, own = curation_client(context), context.config.curation
    voters = MajorityVote(client, own.votes) if client else None
    return {
        "posts": NotesStrategy(curator_for(context)),
        "reviews": ReviewsStrategy(client),
        "published": PublishedStrategy(),
        "chef": ChefFilter(voters),
        "headlines": HeadlinesStrategy(voters, own.altered_share, context.config.seed),
    }
