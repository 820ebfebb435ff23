"""The settings in `factpipe.toml`. Every key is optional."""

import re
from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator, model_validator

from factpipe.errors import InputError, suggest
from factpipe.vocabulary import ALL, DOMAINS, Domain

Positive = Annotated[int, Field(gt=0, strict=True)]
Probability = Annotated[float, Field(ge=0, le=1, strict=True)]


def checked_language(code: str) -> str:
    if code.lower() == ALL or not re.fullmatch(r"[A-Za-z]{2,3}", code):
        raise InputError(f'"{code}" is not a language code. Use two or three letters, such as "en" or "ja".')
    return code.lower()


def checked_domain(name: str) -> Domain:
    for domain in DOMAINS:
        if name.lower() == domain:
            return domain
    raise InputError(f'"{name}" is not a domain. {suggest(name, DOMAINS)}')


def _checked_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.+@-]{0,79}", name):
        raise ValueError("A name holds up to 80 letters, digits, dots, dashes and underscores.")
    return name


Name = Annotated[str, AfterValidator(_checked_name)]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)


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


class Model(Settings):
    provider: Literal["local"]
    model: str
    """The provider's name for it; for a local model, a hub name or a folder."""
    revision: str | None = None
    """Local: the hub branch, tag or commit."""
    dtype: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    """Local: `auto` takes bfloat16 for generation where the hardware has it."""
    batch_size: Positive = 32
    """Local: texts per forward pass."""
    embedding_prompt: str | None = None
    """Text put before everything that this model embeds."""
    cutoff: date | None = None
    """The end of its training data."""


class Curation(Settings):
    nli: str = "mdeberta"
    """The NLI model of extractive curation."""
    embedder: str = "minilm"
    """The embedder that assigns domains."""
    min_contradiction: Probability = 0.8
    """How sure the NLI model must be that a note contradicts a post's sentence."""


class System(Settings):
    kind: str
    model: str | None = None
    max_tokens: Positive | None = None
    """The limit on an answer, thinking included."""
    top_k: Positive | None = None
    """How many documents to retrieve."""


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


KEYLESS_MODELS = {
    "mdeberta": Model(provider="local", model="MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"),
    "minilm": Model(provider="local", model="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"),
    "smollm2-360m": Model(provider="local", model="HuggingFaceTB/SmolLM2-360M-Instruct"),
}
BASELINES = {"majority": System(kind="majority"), "wording-only": System(kind="wording-only")}
KEYLESS_SYSTEMS = {
    "closed-book": System(kind="closed-book", model="smollm2-360m"),
    "nli-retrieval": System(kind="nli-retrieval", model="mdeberta"),
}


class Config(Settings):
    languages: Annotated[list[Annotated[str, AfterValidator(checked_language)]], Field(min_length=1)] | None = None
    """Default: the snapshot's five largest."""
    domains: Annotated[list[Domain], Field(min_length=1)] = list(DOMAINS)
    seed: Annotated[int, Field(ge=0, strict=True)] = 0
    """For samples and resampling."""
    selection: Selection = Selection()
    reading: Reading = Reading()
    models: dict[Name, Model] = KEYLESS_MODELS
    curation: Curation = Curation()
    systems: dict[Name, System] = {}
    contamination: Contamination = Contamination()
    scoring: Scoring = Scoring()

    @field_validator("models")
    @classmethod
    def _with_keyless_models(cls, models: dict[str, Model]) -> dict[str, Model]:
        return KEYLESS_MODELS | models

    @model_validator(mode="after")
    def _named_models_exist(self) -> Self:
        named: list[tuple[str, str | None]] = [
            ("curation.nli", self.curation.nli),
            ("curation.embedder", self.curation.embedder),
            *(("contamination.models", name) for name in self.contamination.models or []),
            *(("contamination.embedders", name) for name in self.contamination.embedders),
            *((f"systems.{name}.model", system.model) for name, system in self.systems.items()),
        ]
        for key, name in named:
            if name is not None and name not in self.models:
                raise ValueError(f"{key}: there is no [models.{name}]. {suggest(name, self.models)}")
        return self

    @model_validator(mode="after")
    def _thresholds_name_metrics(self) -> Self:
        metrics = ["meteor", "meteor-no-synonyms", *(f"cosine-{e}" for e in self.contamination.embedders)]
        for name in self.contamination.thresholds:
            if name not in metrics:
                raise ValueError(f'contamination.thresholds: "{name}" is no metric. {suggest(name, metrics)}')
        return self

    @property
    def default_systems(self) -> dict[str, System]:
        """What runs when none is asked for by name."""
        return BASELINES | (self.systems or KEYLESS_SYSTEMS)

    @property
    def known_systems(self) -> dict[str, System]:
        return BASELINES | KEYLESS_SYSTEMS | self.systems


def as_json(settings: Settings) -> dict[str, Any]:
    """Without defaults, so that a key added in a later version leaves stored work up to date."""
    return settings.model_dump(mode="json", exclude_defaults=True)
