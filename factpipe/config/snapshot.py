"""The settings that belong to one snapshot, and take precedence over the home's config."""

from typing import Any

from pydantic import BaseModel

from factpipe.config.models import KEYLESS_MODELS, UPKEEP_KEYS, Model
from factpipe.config.root import BASELINES, Config
from factpipe.config.systems import System
from factpipe.util.saved import sealed

_FROZEN_KEYS = {"seed", "crawl", "retrieval", "search", "contamination", "twins", "scoring"}
# A cut-off bears on what is reported, so it stays as it was.
_OF_TODAY = UPKEEP_KEYS - {"cutoff"}
_ALWAYS_THE_HOMES = ("budget_usd", "monthly_budget_usd", "reading", "posts", "fetch", "refresh")


class SnapshotSettings(BaseModel):
    """What an edition froze, or what `--model` and `evaluate` added to a snapshot."""

    format: int = 1
    frozen: dict[str, Any] | None = None
    """A whole config, which stands in place of the home's."""
    models: dict[str, Model] = {}
    systems: dict[str, System] = {}
    prompts: dict[str, str] = {}
    """Each one's text."""
    published_baselines: list[str] = []
    """Those whose answers came with the benchmark, and are not fitted again."""

    def to_json(self) -> str:
        # Which keys were given matters, since a system refuses those that its kind does not read.
        return sealed(self.model_copy(update={"format": self.format}).model_dump_json(indent=1, exclude_unset=True))

    def plus(self, added: "SnapshotSettings") -> "SnapshotSettings":
        merged = {name: getattr(self, name) | getattr(added, name) for name in ("models", "systems", "prompts")}
        return self.model_copy(update=merged)

    def applied_to(self, home: Config) -> Config:
        config = home
        if self.frozen is not None:
            kept = {name: getattr(home, name) for name in _ALWAYS_THE_HOMES}
            config = Config.model_validate(self.frozen).model_copy(update=kept | {"systems": BASELINES})
        # Neither side's systems may come to use another model, because the other side has one of the same name.
        apart = {key for key, own in self.models.items() if not own.answers_like(config.models.get(key, own))}
        keys = {key: f"{key}@added" if key in apart else key for key in self.models}
        systems = {
            name: own.model_copy(update={"model": keys[own.model]}) if own.model in apart else own
            for name, own in self.systems.items()
        }
        models = config.models | {keys[key]: own for key, own in self.models.items()}
        models = {key: own if own is home.models.get(key) else _as_kept_today(own, home) for key, own in models.items()}
        return config.model_copy(update={"models": models, "systems": config.systems | systems})


def _as_kept_today(model: Model, home: Config) -> Model:
    """Return a stored model with the price and the like that the home's config now gives it."""
    for section in (own for own in home.models.values() if own.answers_like(model)):
        model = model.model_copy(update={key: getattr(section, key) for key in _OF_TODAY & section.model_fields_set})
    return model


def frozen_config(config: Config, twin_embedder: str | None) -> dict[str, Any]:
    """Return all in a config that bears on scores, with the models that it names. No system is frozen."""
    frozen = config.model_dump(mode="json", include=_FROZEN_KEYS)
    frozen["twins"]["embedder"] = twin_embedder
    study, scoring = config.contamination, config.scoring
    named = {*study.embedders, *study.extractors, study.judge, scoring.judge, scoring.bertscore, twin_embedder}
    frozen["curation"] = {"nli": config.curation.nli}
    named |= {*(study.models or ()), study.entailment, config.curation.nli}
    named |= {retriever.partition("-")[2] for retriever in config.retrievers}
    own = {name: model for name, model in config.models.items() if name in named and model != KEYLESS_MODELS.get(name)}
    return frozen | {"models": {name: model.model_dump(mode="json", exclude_unset=True) for name, model in own.items()}}
