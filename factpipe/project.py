"""A home with its config, and the models, curator and systems that the config names."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from factpipe.config import Config
from factpipe.config.file import load_config
from factpipe.contamination.calibration import load_thresholds
from factpipe.contamination.extractors import Extractor
from factpipe.contamination.metrics import CosineMetric, MeteorMetric, Metric
from factpipe.contamination.study import ContaminationStudy
from factpipe.curation.base import CurationStrategy, Curator
from factpipe.curation.extractive import ExtractiveCurator
from factpipe.curation.headlines import Headlines
from factpipe.curation.reviews import Reviews
from factpipe.curation.strategies import ChefFilter, NotesStrategy, Published
from factpipe.curation.voting import MajorityVote
from factpipe.curation.written import ModelCurator
from factpipe.evidence.blocklist import Blocklist
from factpipe.evidence.library import embedder_of
from factpipe.evidence.web.crawler import Crawler
from factpipe.evidence.web.gather import WebGatherer
from factpipe.evidence.web.search import WebSearcher
from factpipe.explanations.grader import ExplanationGrader
from factpipe.explanations.influence import InfluenceScorer
from factpipe.home import Home
from factpipe.models.gateway import Gateway
from factpipe.models.local.provider import bertscore_layer
from factpipe.models.local.weights import has_local_extra
from factpipe.models.money.prices import require_price
from factpipe.models.prompts import Prompt
from factpipe.models.providers import Feature
from factpipe.models.structured import StructuredClient
from factpipe.schema.vocabulary import SENTENCES, Label, StrategyName
from factpipe.scoring.thresholds import Thresholds
from factpipe.sources.claimreview.ratings import read_ratings
from factpipe.sources.notes.lookup import PostLookup
from factpipe.systems.base import System
from factpipe.systems.registry import build_systems
from factpipe.util.errors import InputError


@dataclass
class Project:
    home: Home
    config: Config
    _prompts: dict[str, Prompt] = field(default_factory=dict)

    @classmethod
    def open(cls, home: Home) -> "Project":
        """Every mistake in the config shows here, before any work is done."""
        config = load_config(home.config)
        if "embedders" not in config.contamination.model_fields_set and not has_local_extra():
            config = config.model_copy(
                update={"contamination": config.contamination.model_copy(update={"embedders": []})}
            )
        project = cls(home, config)
        try:
            project._check_models()
        except InputError as error:
            raise InputError(f"{home.config}: {error}") from None
        return project

    def _check_models(self) -> None:
        config, require = self.config, self.gateway.require
        if config.curation.model:
            self.gateway.require_effort(config.curation.model, config.curation.effort, "curation.effort")
        if config.twins.embedder:
            require(config.twins.embedder, "embeddings", "twins.embedder")
        if encoder := config.scoring.bertscore:
            require(encoder, "BERTScore", "scoring.bertscore")
            bertscore_layer(encoder, config.models[encoder])
        require(config.curation.nli, "NLI", "curation.nli")
        require(config.curation.embedder, "embeddings", "curation.embedder")
        for name in config.contamination.embedders:
            require(name, "embeddings", "contamination.embedders")
        for name in filter(None, map(embedder_of, config.retrievers)):
            require(name, "embeddings", "retriever")
        for system in self.systems.values():
            system.check_settings()
        if any(usd is not None for usd in config.budgets.values()):
            if self.searcher and self.searcher.usd_per_query is None:
                raise InputError("search.usd_per_query: under a budget, give the price of one query; 0 if it is free.")
            searching = {system.model for system in self.systems.values() if "web search" in system.features}
            for name in self.models_in_use(list(self.systems)):
                require_price(name, config.models[name], name in searching)

    def models_in_use(self, systems: list[str]) -> dict[str, Feature]:
        """Each with what it is used for."""
        curation, studied = self.config.curation, self.studied_models(systems)
        roles: dict[str, Feature] = {curation.nli: "NLI", curation.embedder: "embeddings"}
        roles = {curation.model: "generation"} if curation.model else roles
        for system in (self.systems[name] for name in systems if self.systems[name].model_role):
            roles[system.model] = "NLI" if system.model_role == "nli" else "generation"
        helpers = [*self.config.contamination.extractors, self.config.contamination.judge] if studied else []
        roles |= dict.fromkeys([*studied, *(name for name in helpers if name and name != SENTENCES)], "generation")
        roles |= dict.fromkeys(filter(None, [self.config.scoring.judge]), "generation")
        roles |= dict.fromkeys(filter(None, [self.config.scoring.bertscore]), "BERTScore")
        roles |= dict.fromkeys(filter(None, [self.twin_embedder]), "embeddings")
        roles |= dict.fromkeys(filter(None, map(embedder_of, self.config.retrievers)), "embeddings")
        return roles | dict.fromkeys(self.config.contamination.embedders if studied else [], "embeddings")

    @cached_property
    def posts(self) -> PostLookup:
        return PostLookup(self.config.posts, self.gateway.store)

    @cached_property
    def gateway(self) -> Gateway:
        return Gateway(self.home, self.config)

    @cached_property
    def curator(self) -> Curator:
        return ModelCurator(self.client) if self.client else ExtractiveCurator(self.config.curation, self.gateway)

    @cached_property
    def client(self) -> StructuredClient | None:
        """The curation model."""
        own = self.config.curation
        return StructuredClient(self.gateway, own.model, own.effort, own.max_tokens, self.prompt) if own.model else None

    def strategy(self, name: StrategyName) -> CurationStrategy:
        voters = MajorityVote(self.client, self.config.curation.votes) if self.client else None
        strategies: dict[StrategyName, CurationStrategy] = {
            "posts": NotesStrategy(self.curator),
            "reviews": Reviews(self.client),
            "published": Published(),
            "chef": ChefFilter(voters),
            "headlines": Headlines(voters, self.config.curation.altered_share, self.config.seed),
        }
        return strategies[name]

    @cached_property
    def ratings(self) -> dict[str, Label]:
        """The user's additions to the rating map."""
        named = self.config.reading.ratings
        path = self.home.root / Path(named or "ratings.csv").expanduser()
        return self.config.reading.labels | (read_ratings(path, self.config.reading) if named or path.exists() else {})

    @cached_property
    def blocklist(self) -> Blocklist:
        return Blocklist(self.config.search)

    @cached_property
    def crawler(self) -> Crawler:
        return Crawler(self.config.crawl, self.gateway.store)

    @cached_property
    def searcher(self) -> WebSearcher | None:
        return WebSearcher(self.config.search, self.gateway) if self.config.search.engine else None

    def gatherer(self, language: str) -> WebGatherer:
        return WebGatherer(self.crawler, self.searcher, self.blocklist, language)

    @cached_property
    def systems(self) -> dict[str, System]:
        return build_systems(self.config, self.gateway, self.prompt)

    @cached_property
    def metrics(self) -> list[Metric]:
        cosines = (CosineMetric(name, self.gateway) for name in self.config.contamination.embedders)
        return [MeteorMetric.best_available(), *cosines]

    def _helper(self, model: str | None) -> StructuredClient | None:
        return StructuredClient(self.gateway, model, None, None, self.prompt) if model else None

    @cached_property
    def study(self) -> ContaminationStudy:
        own = self.config.contamination
        extractors = [Extractor(n, self._helper(None if n == SENTENCES else n)) for n in dict.fromkeys(own.extractors)]
        return ContaminationStudy(
            self.gateway, self.prompt("article"), self.metrics, extractors, self._helper(own.judge)
        )

    @cached_property
    def grader(self) -> ExplanationGrader:
        return ExplanationGrader(self.gateway, self._helper(self.config.scoring.judge), self.config.scoring.bertscore)

    @cached_property
    def weigher(self) -> InfluenceScorer:
        return InfluenceScorer(self.config.scoring.influence, self._helper(self.config.scoring.judge))

    @cached_property
    def thresholds(self) -> Thresholds:
        return load_thresholds(self.home, self.config)

    @property
    def twin_embedder(self) -> str | None:
        is_studying = self.studied_models(list(self.config.default_systems))
        return self.config.twins.embedder or next(
            iter(self.config.contamination.embedders if is_studying else ()), None
        )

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
