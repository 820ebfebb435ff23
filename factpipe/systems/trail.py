"""The record of what a system did for one claim."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from factpipe.models.messages import Response
from factpipe.records.benchmark import Document


@dataclass(frozen=True)
class Move:
    """One row of the view `traces`."""

    action: str
    input: str | None = None
    output: str | None = None
    evidence_ids: Sequence[str] = ()
    urls: Sequence[str] = ()
    input_tokens: int | None = None
    output_tokens: int | None = None
    seconds: float | None = None
    usd: float | None = 0

    @classmethod
    def of_call(cls, action: str, response: Response, asked: str | None = None) -> "Move":
        usage = response.usage
        return cls(
            action,
            asked,
            response.text,
            urls=response.consulted_urls,
            input_tokens=usage.input_tokens if usage else None,
            output_tokens=usage.output_tokens if usage else None,
            seconds=response.seconds,
            usd=response.usd,
        )

    @classmethod
    def of_reading(cls, action: str, query: str | None, found: Sequence[Document], usd: float | None = 0) -> "Move":
        urls = [document.url for document in found if document.url]
        return cls(action, query, evidence_ids=[document.evidence_id for document in found], urls=urls, usd=usd)


@dataclass
class Trail:
    moves: list[Move] = field(default_factory=list)
    served_model: str | None = None
    images_unseen: bool = False
    web_pages: list[Document] = field(default_factory=list)
    """What it read outside the library."""

    @property
    def evidence_ids(self) -> list[str]:
        return list(dict.fromkeys(evidence_id for move in self.moves for evidence_id in move.evidence_ids))

    @property
    def usd(self) -> float | None:
        amounts = [move.usd for move in self.moves]
        return None if None in amounts else sum(amount or 0 for amount in amounts)

    @property
    def seconds(self) -> float | None:
        timed = [move.seconds for move in self.moves if move.seconds is not None]
        return sum(timed) if timed else None

    @property
    def tokens(self) -> dict[str, int | None]:
        counted = [move for move in self.moves if move.input_tokens is not None]
        names = ("input_tokens", "output_tokens")
        return {name: sum(getattr(move, name) or 0 for move in counted) if counted else None for name in names}
