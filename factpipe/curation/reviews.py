"""Keeps the reviewed claims that are precise, stand alone and do not give their verdict away."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel

from factpipe.curation.base import CurationStrategy, FilterOutcome, Rejection
from factpipe.curation.standalone import reviewed_flaw
from factpipe.models.structured import Failure, StructuredClient
from factpipe.schema.records.benchmark import Pair


class Screening(BaseModel):
    finding: Literal["fine", "vague", "needs_context", "about_the_post", "gives_verdict", "question"]


@dataclass(frozen=True)
class ReviewsStrategy(CurationStrategy):
    """A curation model reads each claim. Without one, word lists do."""

    client: StructuredClient | None
    method = "reviewed"

    def filter_recipe(self) -> dict[str, Any]:
        return self.client.recipe("screen_review") if self.client else {}

    def filter(self, pairs: Sequence[Pair]) -> Sequence[FilterOutcome]:
        if not self.client:
            return [Rejection(flaw) if (flaw := reviewed_flaw(pair.text, pair.language)) else pair for pair in pairs]
        answers = self.client.ask(
            Screening, "screen_review", [{"claim": pair.text} for pair in pairs], "Screening claims"
        )
        return [
            answer if isinstance(answer, Failure) else pair if answer.finding == "fine" else Rejection(answer.finding)
            for pair, answer in zip(pairs, answers, strict=True)
        ]
