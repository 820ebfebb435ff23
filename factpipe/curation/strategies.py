"""How the notes, published benchmarks and CHEF become claims."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from factpipe.curation.base import CurationStrategy, Curator, Drafted, Filtered, FindEvidence, Rejection
from factpipe.curation.voting import MajorityVote
from factpipe.models.structured import Failure
from factpipe.schema.records.benchmark import Pair
from factpipe.scoring.verdicts import parse_verdict


@dataclass(frozen=True)
class NotesStrategy(CurationStrategy):
    curator: Curator

    def claim_recipe(self) -> dict[str, Any]:
        return self.curator.claim_recipe()

    def draft_claims(self, pairs: Sequence[Pair], find_evidence: FindEvidence) -> Sequence[Drafted]:
        return self.curator.draft_claims(pairs)


class Published(CurationStrategy):
    keeps_split = True
    method = "published"


class Guess(BaseModel):
    verdict: str

    @classmethod
    def assumed(cls, seed: str) -> "Guess":
        return cls(verdict="")


@dataclass(frozen=True)
class ChefFilter(Published):
    """With a curation model, a claim that most of its votes get right without evidence is dropped."""

    voters: MajorityVote | None

    def filter_recipe(self) -> dict[str, Any]:
        return self.voters.recipe("vote_verdict") if self.voters else {}

    def filter(self, pairs: Sequence[Pair]) -> Sequence[Filtered]:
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
