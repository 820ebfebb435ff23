"""The settings that belong to one snapshot, and take precedence over the home's config."""

from typing import Any

from pydantic import BaseModel

from factpipe.config.models import KEYLESS_MODELS, Model
from factpipe.config.root import BASELINES, Config
from factpipe.config.systems import System

_FROZEN_KEYS = {"seed", "crawl", "retrieval", "search", "contamination", "twins", "scoring"}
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
        return self.model_copy(update={"format": self.format}).model_dump_json(indent=1, exclude_unset=True)

    def plus(self, added: "SnapshotSettings") -> "SnapshotSettings":
        merged = {name: getattr(self, name) | getattr(added, name) for name in ("models", "systems", "prompts")}
        return self.model_copy(update=merged)

    def applied_to(self, config: Config) -> Config:
        if self.frozen is not None:
            kept = {name: getattr(config, name) for name in _ALWAYS_THE_HOMES}
            config = Config.model_validate(self.frozen).model_copy(update=kept | {"systems": BASELINES})
        return config.model_copy(
            update={"models": config.models | self.models, "systems": config.systems | self.systems}
        )


def frozen_config(config: Config, twin_embedder: str | None) -> dict[str, Any]:
    """Return all in a config that bears on scores, with the models that it names. No system is frozen."""
    frozen = config.model_dump(mode="json", include=_FROZEN_KEYS)
    # Each model that is evaluated later is studied, unless the study is off.
    frozen["contamination"]["models"] = [] if config.contamination.models == [] else None
    frozen["twins"]["embedder"] = twin_embedder
    study, scoring = config.contamination, config.scoring
    named = {*study.embedders, *study.extractors, study.judge, scoring.judge, scoring.bertscore, twin_embedder}
    named |= {retriever.partition("-")[2] for retriever in config.retrievers}
    own = {name: model for name, model in config.models.items() if name in named and model != KEYLESS_MODELS.get(name)}
    return frozen | {"models": {name: model.model_dump(mode="json", exclude_unset=True) for name, model in own.items()}}
