"""Pulls the evidence sentences out of articles: by splitting them, or by asking a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from pydantic import BaseModel

from factpipe.contamination.extraction import distinct_evidence, extract_evidence
from factpipe.models.messages import QUOTATIONS
from factpipe.models.structured import Failure, StructuredClient
from factpipe.util.text.words import letters

_MOST_CHARACTERS = 60_000


class Extracted(BaseModel):
    sentences: list[str]
    typical: ClassVar = {"sentences": QUOTATIONS}


@dataclass(frozen=True)
class Extractor:
    name: str
    client: StructuredClient | None = None

    def recipe(self) -> dict[str, Any]:
        return {"name": self.name} | (self.client.recipe("extract_evidence") if self.client else {})

    def extract(self, articles: Sequence[tuple[str, str]], task: str) -> list[list[str] | Failure]:
        """Each is an article and its claim. The request names no target model, so an oracle is asked about once."""
        if not self.client:
            return [extract_evidence(article, claim) for article, claim in articles]
        written = [pair for pair in articles if pair[0].strip()]
        values = [{"article": article[:_MOST_CHARACTERS], "claim": claim} for article, claim in written]
        answers = dict(zip(written, self.client.ask(Extracted, "extract_evidence", values, task), strict=True))
        return [_verified(answers[pair], *pair) if pair in answers else [] for pair in articles]


def _verified(answer: Extracted | Failure, article: str, claim: str) -> list[str] | Failure:
    """An extractor that adds what it knows itself would be measured in the target's place."""
    if isinstance(answer, Failure):
        return answer
    whole = letters(article)
    quoted = [sentence.strip() for sentence in answer.sentences if letters(sentence) in whole]
    if answer.sentences and not quoted:
        return Failure("none of the extractor's sentences is in the text", final=True)
    return distinct_evidence(quoted, claim)
