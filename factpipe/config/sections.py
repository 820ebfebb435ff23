"""The sections of `factpipe.toml`, other than the models."""

from datetime import date
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from factpipe.config.base import Address, Positive, Probability, Settings, Site, Variable
from factpipe.vocabulary import Effort


class Selection(Settings):
    since: date | None = None
    """The first day of the window, in UTC."""
    until: date | None = None
    """The last day, included."""
    min_per_language: Positive | None = None
    """Drop languages with fewer candidates."""
    max_per_language: Positive | None = None
    """Keep a seeded sample of this many candidates per language."""
    require_locked: bool = False
    """Keep only notes whose helpful status is locked."""
    min_status_days: Positive | None = None
    """Keep only notes that are locked as helpful or have been helpful this long."""

    @model_validator(mode="after")
    def _window_runs_forwards(self) -> Self:
        if self.since and self.until and self.since > self.until:
            raise ValueError(f"since ({self.since}) is after until ({self.until}).")
        return self


class Reading(Settings):
    date_order: Literal["dmy", "mdy"] | None = None
    """Settles dates such as 03/04/2025, where the file itself does not."""
    encoding: str | None = None
    """The encoding of tables that are neither UTF-8 nor UTF-16, such as `cp1252`."""
    labels: dict[str, Literal["supported", "refuted", "nei", "conflicting"]] = {}
    """Your own label spellings, such as `{ 0 = "refuted", 1 = "supported" }`."""

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            "".encode(name or "utf-8")
        except LookupError:
            raise ValueError(f'"{name}" is not an encoding. Try "cp1252", "cp932" or "gb18030".') from None
        return name


class Posts(Settings):
    token_env: Variable = "X_BEARER_TOKEN"
    """When this variable is set, posts that the archive lacks are looked up at X."""
    base_url: Address = "https://api.x.com"
    """X's API, or a proxy of it."""


class Curation(Settings):
    model: str | None = None
    """The language model that writes the claims. Default: none, and curation is extractive."""
    effort: Effort | None = None
    """How much that model thinks. Default: as its provider decides."""
    max_tokens: Positive | None = None
    """The limit on each of its answers, thinking included."""
    notes_only: bool | None = None
    """Write claims from the notes alone. Default: only when there is no post text at all."""
    nli: str = "mdeberta"
    """The NLI model of extractive curation."""
    embedder: str = "minilm"
    """The embedder that assigns domains."""
    min_contradiction: Probability = 0.8
    """How sure the NLI model must be that a note contradicts a post's sentence."""

    @model_validator(mode="after")
    def _model_is_named(self) -> Self:
        for key in ("effort", "max_tokens", "notes_only"):
            if getattr(self, key) and not self.model:
                raise ValueError(f"{key} needs a language model. Name one as `model` in this section.")
        return self


class System(Settings):
    kind: str
    """One of the kinds in [systems](systems.md)."""
    model: str | None = None
    """The name of a `[models.NAME]` section, or a keyless model."""
    effort: Effort | None = None
    """`none` switches thinking off; `minimal`, `low`, `medium`, `high`, `xhigh` or `max` switch it on."""
    max_tokens: Positive | None = None
    """The limit on an answer, thinking included."""
    top_k: Positive | None = None
    """How many documents to retrieve."""
    max_searches: Positive | None = None
    """How many web searches one claim may take. Default: 5."""


class Search(Settings):
    blocked_domains: list[Site] = []
    """More sites to keep from web search, with their subdomains."""
    default_blocklist: bool = True
    """Also block the fact-check sites and note mirrors that factpipe knows."""


class Contamination(Settings):
    models: list[str] | None = None
    """Whom to test. Default: the language models behind the systems. `[]` switches the study off."""
    embedders: list[str] = ["minilm"]
    """Each gives a metric named `cosine-<name>`."""
    thresholds: dict[str, Probability] = {}
    """By metric name. Default: 0.25 for METEOR and 0.5 for cosine."""
    strict: bool = False
    """Call a claim clean only when no metric flags it."""
    max_tokens: Positive | None = None
    """The limit on an article. Default: 128 for local models and 2,048 for hosted ones."""


class Scoring(Settings):
    draws: Annotated[int, Field(ge=100, le=1_000_000)] = 10_000
    """Bootstrap and permutation draws."""
