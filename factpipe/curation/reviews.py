"""Keeps the reviewed claims that are precise, stand alone and do not give their verdict away."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel

from factpipe.curation.base import Filtered, Rejection, Treatment
from factpipe.curation.standalone import reviewed_flaw
from factpipe.models.structured import Asker, Failure
from factpipe.records.benchmark import Pair


class Screening(BaseModel):
    finding: Literal["fine", "vague", "needs_context", "about_the_post", "gives_verdict", "question"]

    @classmethod
    def assumed(cls, seed: str) -> "Screening":
        return cls(finding="fine")


@dataclass(frozen=True)
class Reviews(Treatment):
    """A curation model reads each claim. Without one, word lists do."""

    asker: Asker | None
    method = "reviewed"

    def filter_recipe(self) -> dict[str, Any]:
        return self.asker.recipe("screen_review") if self.asker else {}

    def filter(self, pairs: Sequence[Pair]) -> Sequence[Filtered]:
        if not self.asker:
            return [Rejection(flaw) if (flaw := reviewed_flaw(pair.text, pair.language)) else pair for pair in pairs]
        answers = self.asker.ask(
            Screening, "screen_review", [{"claim": pair.text} for pair in pairs], "Screening claims"
        )
        return [
            answer if isinstance(answer, Failure) else pair if answer.finding == "fine" else Rejection(answer.finding)
            for pair, answer in zip(pairs, answers, strict=True)
        ]
