"""The vocabulary of the stages: what was asked for, what could be built, and what is current."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import polars as pl

from factpipe.curation.base import CurationStrategy
from factpipe.project import Project
from factpipe.schema.records.benchmark import Claim, Pair
from factpipe.schema.tables import CLAIMS, PAIRS
from factpipe.schema.vocabulary import DOMAINS, Asset, Domain, Label
from factpipe.sources.base import Source
from factpipe.sources.registry import SOURCES
from factpipe.util.errors import FactpipeError
from factpipe.warehouse.manifest import Entry, Recipe, SliceKey
from factpipe.warehouse.store import Output, SnapshotStore

RAW = SliceKey("raw_archive")
CANDIDATES_KEY = SliceKey("candidates")
INFLUENCE_KEY = SliceKey("influence_scores")
CLUSTERS = SliceKey("claim_clusters")
LEADERBOARDS = SliceKey("leaderboards")


@dataclass(frozen=True)
class Scope:
    """What one run is asked to build. Empty choices mean the config's."""

    snapshot: str
    language: str | None = None
    domains: Sequence[Domain] = ()
    systems: Sequence[str] = ()
    path: Path | None = None
    limit: int | None = None
    source: str | None = None
    refuse_damaged: bool = False
    redraws: bool = False
    """Whether the site is written anew even where the scores have not changed."""


class Job(NamedTuple):
    key: SliceKey
    recipe: Recipe

    @classmethod
    def of(cls, key: SliceKey, code: int, inputs: Sequence[Entry], **settings: object) -> "Job":
        upstream = {str(entry.key): entry.digest for entry in inputs}
        return cls(key, Recipe(code=code, upstream=upstream, settings=settings))


def by_part(jobs: Sequence[Job]) -> list[tuple[str, list[Job]]]:
    """By system or model, so that each is asked about all its domains at once."""
    parts = sorted({job.key.part or "" for job in jobs})
    return [(part, [job for job in jobs if job.key.part == part]) for part in parts]


@dataclass
class Built:
    """What a stage did."""

    entries: list[Entry] = field(default_factory=list)
    rebuilt: int = 0

    @property
    def problems(self) -> list[str]:
        failed = [entry for entry in self.entries if entry.failures]
        problems = []
        for part in dict.fromkeys(entry.key.part for entry in failed):
            own = [entry for entry in failed if entry.key.part == part]
            where, count = own[0].key._replace(domain=None), sum(entry.failures for entry in own)
            problems.append(f"{where}: {count} calls failed, as with: {own[0].first_failure}")
        return problems


class NotReadyError(FactpipeError):
    def __init__(self, asset: Asset, where: str) -> None:
        super().__init__(f"{asset} is missing or out of date for {where}. Materialize it first.")


@dataclass
class Survey:
    """One language of a snapshot, as the config would build it now."""

    project: Project
    store: SnapshotStore
    language: str
    current: dict[SliceKey, Entry]
    """Only slices whose recipe is today's, all the way up."""
    planned: list[Job] = field(default_factory=list)
    """Every slice whose inputs are current."""

    @property
    def source(self) -> Source:
        return SOURCES[self.current[RAW].facts["source"]]

    @property
    def strategy(self) -> CurationStrategy:
        return self.project.strategy(self.source.strategy)

    @property
    def labels(self) -> list[Label]:
        return list(self.current[RAW].facts["labels"])

    def entry(self, asset: Asset, domain: Domain | None = None, part: str | None = None) -> Entry | None:
        return self.current.get(SliceKey(asset, self.language, domain, part))

    def need(self, asset: Asset, domain: Domain | None = None) -> Entry:
        if entry := self.entry(asset, domain):
            return entry
        raise NotReadyError(asset, ", ".join(name for name in (self.store.snapshot, self.language, domain) if name))

    def test_claims(self, domain: Domain | None) -> list[Claim]:
        return self.store.read(CLAIMS, self.need("extracted_claims", domain), where=pl.col("split") == "test")

    def pairs_of(self, claims: Sequence[Claim]) -> dict[str, Pair]:
        """By item id."""
        entries = (self.need("filtered_pairs", domain) for domain in {claim.domain for claim in claims})
        wanted = pl.col("item_id").is_in([claim.item_id for claim in claims])
        return {pair.item_id: pair for pair in self.store.read(PAIRS, *entries, where=wanted)}

    def by_domain(self, asset: Asset) -> dict[Domain, Entry]:
        return {domain: entry for domain in DOMAINS if (entry := self.entry(asset, domain))}


@dataclass(frozen=True)
class Step:
    """A part of an asset that is built per language."""

    asset: Asset
    plan: Callable[[Survey], Iterator[Job]]
    build: Callable[[Survey, Sequence[Job]], Iterator[tuple[Job, Output]]]
    """Takes all the jobs at once, so that model calls are batched across domains."""
