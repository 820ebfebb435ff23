"""Counts a run's model calls by making the run, on a scratch copy of the snapshot and with no model."""

import os
import shutil
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime
from pathlib import Path

from factpipe.curation.projected import ProjectingCurator
from factpipe.evidence.web.crawler import Crawled, Crawler
from factpipe.evidence.web.search import RESULTS, Hit, WebSearcher
from factpipe.home import Home
from factpipe.models.money.estimate import Estimate, EstimatingGateway, NotAskedError
from factpipe.models.structured import Failure
from factpipe.project import Project
from factpipe.schema.records.benchmark import Candidate
from factpipe.schema.vocabulary import BENCHMARK_ASSETS, INGEST_ASSETS, LANGUAGE_ASSETS
from factpipe.sources.base import PostText
from factpipe.sources.notes.lookup import IDS_AT_ONCE, Found, PostLookup
from factpipe.stages.candidates import chosen_languages
from factpipe.stages.languages import chosen_systems
from factpipe.stages.plan import CANDIDATES_KEY, Scope
from factpipe.stages.run import build_slices
from factpipe.util.hashing import hash_value
from factpipe.warehouse.store import SnapshotStore


@dataclass(frozen=True)
class _ScratchHome(Home):
    """The home's own config, prompts and responses, with its tables elsewhere."""

    tables: Path

    @property
    def data(self) -> Path:
        return self.tables


class _CountedPosts(PostLookup):
    gateway: EstimatingGateway

    def _fetch(self, candidates: Sequence[Candidate]) -> Found:
        self.gateway.count("Looking up posts", "X's API", -(-len(candidates) // IDS_AT_ONCE), None)
        return {candidate.item_id: PostText(candidate.text, candidate.language) for candidate in candidates}


class _CountedCrawler(Crawler):
    gateway: EstimatingGateway

    def _fetch(self, links: Mapping[str, datetime | None], task: str) -> dict[str, Crawled]:
        self.gateway.count(task, "the crawler", len(links), 0)
        page = {"outcome": "ok", "published": date.min}
        return {url: Crawled(**page, text=_some_text(url)) for url in links}

    def _fetch_image(self, url: str) -> None:
        self.gateway.count("Fetching images", "the crawler", 1, 0)


class _CountedSearcher(WebSearcher):
    gateway: EstimatingGateway

    def _fetch(self, queries: Sequence[str], task: str) -> dict[str, list[Hit] | Failure]:
        self.gateway.count(task, self.name, len(queries), self.usd_per_query)
        urls = {
            query: [f"https://result.invalid/{hash_value([query, n])}" for n in range(RESULTS)] for query in queries
        }
        return {query: [Hit(url=url, text=f"{query} {_some_text(url)}") for url in urls[query]] for query in queries}


def _some_text(seed: str) -> str:
    return " ".join(hash_value([seed, n])[:6] for n in range(80))


def _link_or_copy(source: str, target: str) -> None:
    """Stored files are never changed in place, so a link is as safe as a copy."""
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def estimate_run(
    home: Home, scope: Scope, languages: Sequence[str], assets: Collection[str]
) -> dict[tuple[str, str, str], Estimate]:
    """By stage, task and model."""
    real = Project.open(home)
    with home.scratch() as scratch:
        if (stored := home.data / scope.snapshot).is_dir():
            locks = shutil.ignore_patterns("*.lock")
            shutil.copytree(stored, scratch / scope.snapshot, ignore=locks, copy_function=_link_or_copy)
        project = Project(_ScratchHome(home.root, scratch), real.config)
        project.gateway = gateway = EstimatingGateway(home, real.config)
        project.curator = ProjectingCurator(project.curator, gateway, scope.domains or real.config.domains)
        project.posts = posts = _CountedPosts(real.config.posts, gateway.store)
        project.crawler = crawler = _CountedCrawler(real.config.crawl, gateway.store)
        posts.gateway = crawler.gateway = gateway
        project.searcher = real.searcher and _CountedSearcher(real.config.search, gateway)

        for asset in (asset for asset in INGEST_ASSETS[:2] if asset in assets):
            build_slices(project, asset, scope)
        if candidates := SnapshotStore(project.home, scope.snapshot).manifest().get(CANDIDATES_KEY):
            if "influence_scores" in assets:
                build_slices(project, "influence_scores", scope)
            for language in dict.fromkeys(languages or chosen_languages(real.config, candidates)):
                _estimate_language(project, gateway, replace(scope, language=language), assets)
        if "claim_clusters" in assets:
            with suppress(NotAskedError):
                build_slices(project, "claim_clusters", scope)
    return {key: estimate for key, estimate in gateway.estimates.items() if estimate.calls or estimate.cached}


def _estimate_language(project: Project, gateway: EstimatingGateway, scope: Scope, assets: Collection[str]) -> None:
    systems, is_benchmark_projected = chosen_systems(project, scope), False
    for asset in (asset for asset in LANGUAGE_ASSETS if asset in assets):
        # One at a time, so that a system that cannot go on without its model does not hide the next.
        for chosen in [[name] for name in systems] if asset == "model_predictions" else [systems]:
            gateway.projecting = is_benchmark_projected or (asset == "explanation_scores" and _lacks_answers(gateway))
            with suppress(NotAskedError):
                build_slices(project, asset, replace(scope, systems=chosen))
        is_benchmark_projected |= gateway.projecting and asset in BENCHMARK_ASSETS


def _lacks_answers(gateway: EstimatingGateway) -> bool:
    return any(estimate.calls for (stage, _, _), estimate in gateway.estimates.items() if stage == "model_predictions")
