"""Whether what a model knew settles a claim by one fact, or by several together."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel

from factpipe.models.structured import Failure, StructuredClient


class Basis(BaseModel):
    basis: Literal["direct", "synthesized", "neither"]


def judge_bases(client: StructuredClient, known: Sequence[tuple[str, Sequence[str]]]) -> list[Basis | Failure]:
    """Each is a claim and the model's evidence. All are judged, so that a new threshold needs no call."""
    values = [{"claim": claim, "facts": list(facts)} for claim, facts in known]
    return client.ask(Basis, "knowledge_basis", values, "Judging prior knowledge")
