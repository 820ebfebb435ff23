"""What a system is given and what it gives back. It is never given a test claim's label or source."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, ClassVar, Literal

from factpipe.config import Config, as_json
from factpipe.config import System as SystemSettings
from factpipe.evidence.library import embedder_of
from factpipe.evidence.window import Undated
from factpipe.models.gateway import Gateway
from factpipe.models.messages import Response
from factpipe.models.providers import Feature
from factpipe.prompts import Prompt
from factpipe.records.benchmark import Document
from factpipe.scoring.verdicts import parse_verdict
from factpipe.vocabulary import Label, Outcome, Track

VERDICT_WORDS: dict[Label, str] = {
    "supported": "True",
    "refuted": "False",
    "nei": "Not enough evidence",
    "conflicting": "Conflicting evidence",
}
Search = Callable[[str, int], list[Document]]
"""A query and a count. The claim's date and embargo are already applied."""


@dataclass(frozen=True)
class Question:
    text: str
    date: datetime | None
    language: str
    search: Search
    leads: Sequence[str] = ()
    """The fact-checker's links. Only the guided track gets them."""


@dataclass(frozen=True)
class Answer:
    verdict: Label | None
    outcome: Outcome = "answered"
    text: str | None = None
    evidence_ids: list[str] = field(default_factory=list)
    served_model: str | None = None
    cited_urls: Sequence[str] = ()
    consulted_urls: Sequence[str] = ()
    leaked_urls: Sequence[str] = ()
    usd: float | None = 0
    seconds: float | None = None

    @classmethod
    def from_response(cls, response: Response) -> "Answer":
        verdict = parse_verdict(response.text) if response.outcome == "answered" else None
        outcome: Outcome = "unparsed" if response.outcome == "answered" and not verdict else response.outcome
        return cls(
            verdict,
            outcome,
            response.text,
            served_model=response.served_model,
            usd=response.usd,
            seconds=response.seconds,
        )


@dataclass(frozen=True)
class System(ABC):
    name: str
    settings: SystemSettings
    config: Config
    gateway: Gateway
    load_prompt: Callable[[str], Prompt]

    version: ClassVar[int] = 1
    """Raised whenever a change to the code changes the answers."""
    fixed_track: ClassVar[Track | None] = None
    model_role: ClassVar[Literal["generator", "nli"] | None] = None
    needs_evidence: ClassVar[bool] = False
    features: ClassVar[tuple[Feature, ...]] = ()
    """What it needs of its model's provider, besides its role."""
    prompts: ClassVar[tuple[str, ...]] = ()
    options: ClassVar[tuple[str, ...]] = ()
    """The keys that it reads from its section, besides `kind` and `model`."""

    @property
    def model(self) -> str:
        assert self.settings.model, "the registry checks this"
        return self.settings.model

    @property
    def track(self) -> Track:
        return self.fixed_track or self.settings.track

    @property
    def retriever(self) -> str:
        return self.settings.retriever or self.config.retrieval.retriever

    @property
    def undated(self) -> Undated:
        """Which undated documents its searches admit."""
        if self.track == "pooled":
            return "all"
        searches = self.needs_evidence and self.track == "standard"
        return "foreign" if searches and self.config.retrieval.admit_undated else "none"

    @property
    def searches_the_web(self) -> bool:
        return self.track in ("search", "guided")

    def check_settings(self) -> None:  # noqa: B027
        """Raises for what its own kind cannot do."""

    def token_limit(self, local: int) -> int:
        return self.settings.max_tokens or self.gateway.token_limit(self.model, self.settings.effort, local)

    def recipe(self) -> dict[str, Any]:
        embedder = embedder_of(self.retriever) if self.needs_evidence else None
        retrieval = [
            self.retriever,
            embedder and self.gateway.fingerprint(embedder),
            self.undated,
            as_json(self.config.search, "blocked_domains", "default_blocklist"),
        ]
        return as_json(self.settings) | {
            "retrieval": retrieval if self.needs_evidence else None,
            "version": self.version,
            "model": self.gateway.fingerprint(self.model) if self.model_role else None,
            "prompts": {name: self.load_prompt(name).hash for name in self.prompts},
        }


class Checker(System):
    @abstractmethod
    def check(self, questions: Sequence[Question], labels: Sequence[Label]) -> list[Answer]:
        """One answer per question. `labels` is the benchmark's label set."""


class Baseline(System):
    """A shortcut that is fitted on the training claims of each slice."""

    @abstractmethod
    def fit_predict(self, train: Sequence[tuple[str, Label]], texts: Sequence[str]) -> list[Label]: ...
