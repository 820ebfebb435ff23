"""A home with its config, and the models, curator and systems that the config names."""

from dataclasses import dataclass, field
from functools import cached_property

from factpipe.config import Config
from factpipe.config_file import load_config
from factpipe.contamination.metrics import CosineMetric, MeteorMetric, Metric
from factpipe.curation.base import Curator
from factpipe.curation.extractive import ExtractiveCurator
from factpipe.errors import InputError
from factpipe.home import Home
from factpipe.models.gateway import Gateway
from factpipe.prompts import Prompt
from factpipe.systems.base import System
from factpipe.systems.registry import build_systems


@dataclass
class Project:
    home: Home
    config: Config
    _prompts: dict[str, Prompt] = field(default_factory=dict)

    @classmethod
    def open(cls, home: Home) -> "Project":
        """Every mistake in the config shows here, before any work is done."""
        project = cls(home, load_config(home.config))
        try:
            _ = project.systems
        except InputError as error:
            raise InputError(f"{home.config}: {error}") from None
        return project

    @cached_property
    def gateway(self) -> Gateway:
        return Gateway(self.home, self.config.models)

    @cached_property
    def curator(self) -> Curator:
        return ExtractiveCurator(self.config.curation, self.gateway)

    @cached_property
    def systems(self) -> dict[str, System]:
        return build_systems(self.config, self.gateway, self.prompt)

    @cached_property
    def metrics(self) -> list[Metric]:
        cosines = (CosineMetric(name, self.gateway) for name in self.config.contamination.embedders)
        return [MeteorMetric.best_available(), *cosines]

    def prompt(self, name: str) -> Prompt:
        """Read once, so that an edit during a run cannot part a prompt from its hash."""
        if name not in self._prompts:
            self._prompts[name] = Prompt.load(name, self.home.prompts)
        return self._prompts[name]

    def studied_models(self, systems: list[str]) -> list[str]:
        """The models whose contamination is measured when these systems are evaluated."""
        if self.config.contamination.models is not None:
            return self.config.contamination.models
        return sorted({self.systems[name].model for name in systems if self.systems[name].model_role == "generator"})
