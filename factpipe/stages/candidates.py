"""`candidates`: the source's selection rules, then the limits per language."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from factpipe.config import Config, as_json
from factpipe.project import Project
from factpipe.schema.tables import CANDIDATES, DROPPED
from factpipe.sources.base import SelectionRules, Staging
from factpipe.sources.registry import SOURCES
from factpipe.stages.plan import CANDIDATES_KEY, RAW, Built, Job, NotReadyError, Scope
from factpipe.util.hashing import hash_value
from factpipe.util.text.language import UNDETERMINED
from factpipe.warehouse.manifest import Entry
from factpipe.warehouse.store import Output, SnapshotStore

_VERSION = 1
_DEFAULT_LANGUAGES = 5


def candidates_job(project: Project, raw: Entry, limit: int | None) -> Job:
    config, ratings = project.config, project.ratings if raw.facts["source"] == "claimreview" else {}
    sampled = limit or config.selection.max_per_language
    settings = {"selection": as_json(config.selection), "limit": limit, "seed": config.seed if sampled else None}
    return Job.of(CANDIDATES_KEY, _VERSION, [raw], ratings=ratings, **settings)


def select_candidates(project: Project, scope: Scope) -> Built:
    store, config = SnapshotStore(project.home, scope.snapshot), project.config
    manifest = store.manifest()
    if not (raw := manifest.get(RAW)):
        raise NotReadyError("raw_archive", scope.snapshot)
    job = candidates_job(project, raw, scope.limit)
    if (stored := manifest.get(job.key)) and stored.recipe == job.recipe:
        return Built([stored])

    with project.home.scratch() as scratch:
        source, rules = SOURCES[raw.facts["source"]], SelectionRules(config.selection, job.recipe.settings["ratings"])
        selected = source.select(store, raw, rules, Staging(scope.snapshot, scratch))
        judged = selected.candidates.with_columns(reason=_size_rules(selected.candidates, config, scope.limit))
        kept = judged.filter(pl.col("reason").is_null()).drop("reason")
        cut = judged.filter(pl.col("reason").is_not_null()).select("item_id", "reason", "language")
        dropped = _stage_dropped([selected.rejected, cut.lazy()], scope.snapshot, scratch / "dropped.parquet")
        # Sizes from before sampling, so that a trial with --limit builds the same languages as the full run.
        sizes = judged.filter(pl.col("reason").ne_missing("language_too_small"))["language"].value_counts()
        facts = {
            "languages": dict(sizes.sort("count", "language", descending=[True, False]).iter_rows()),
            "whole": source.strategy == "published",
            "without_domain": kept["given_domain"].null_count(),
        }
        output = Output({CANDIDATES: kept, DROPPED: dropped}, selected.items, len(kept), facts=facts)
        return Built([store.publish(*job, output)], rebuilt=1)


def current_candidates(project: Project, store: SnapshotStore) -> Entry:
    stored = {entry.key: entry for entry in store.manifest().consistent()}
    candidates = stored.get(CANDIDATES_KEY)
    if (
        not candidates
        or candidates.recipe != candidates_job(project, stored[RAW], candidates.recipe.settings["limit"]).recipe
    ):
        raise NotReadyError("candidates", store.snapshot)
    return candidates


def chosen_languages(config: Config, candidates: Entry) -> list[str]:
    if candidates.facts["whole"]:
        return config.languages or list(candidates.facts["languages"])
    largest = [language for language in candidates.facts["languages"] if language != UNDETERMINED]
    return config.languages or largest[:_DEFAULT_LANGUAGES]


def _size_rules(candidates: pl.DataFrame, config: Config, limit: int | None) -> pl.Expr:
    rules = config.selection
    reason = pl.when(pl.len().over("language") < (rules.min_per_language or 0)).then(pl.lit("language_too_small"))
    if not (limit or rules.max_per_language):
        return reason
    # Drawn by each id's own hash, so that a later snapshot's sample keeps most of an earlier one's.
    lots = pl.Series([hash_value([config.seed, item_id]) for item_id in candidates["item_id"]], dtype=pl.String)
    place = pl.lit(candidates.with_columns(lot=lots).select(pl.col("lot").rank("ordinal").over("language")).to_series())
    return (
        reason.when(place > (rules.max_per_language or len(candidates)))
        .then(pl.lit("language_maximum"))
        .when(place > (limit or len(candidates)))
        .then(pl.lit("limit"))
    )


def _stage_dropped(parts: Sequence[pl.LazyFrame], snapshot: str, path: Path) -> Path:
    rows = pl.concat([pl.LazyFrame(schema=DROPPED.schema), *parts], how="diagonal")
    rows = rows.with_columns(stage=pl.lit("candidates")).select(pl.lit(snapshot).alias("snapshot"), pl.all())
    rows.sink_parquet(path, compression="lz4")
    return path
