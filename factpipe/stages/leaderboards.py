"""`leaderboards`: scores, tests and the report, over the slices that are current."""

from collections.abc import Sequence

import polars as pl

from factpipe.config import as_json
from factpipe.contamination.standing import controlled_set, standings
from factpipe.project import Project
from factpipe.scoring.alignment import Searcher, align_sources
from factpipe.scoring.leaderboard import GoldClaim, build_leaderboard
from factpipe.stages.analyses import analyse
from factpipe.stages.candidates import candidates_job
from factpipe.stages.clusters import plan_clusters
from factpipe.stages.entrants import Field
from factpipe.stages.influence import influence_job
from factpipe.stages.languages import survey_snapshot, wanted_by
from factpipe.stages.plan import (
    CANDIDATES_KEY,
    LEADERBOARDS,
    RAW,
    Built,
    Job,
    NotReadyError,
    Scope,
    Survey,
)
from factpipe.tables import (
    ALIGNMENT,
    CLAIMS,
    CONTAMINATION,
    FAILURES,
    GUIDED_EFFECTS,
    LEADERBOARD,
    PAIRED_TESTS,
    SYSTEMS,
    TOP_HOSTS,
)
from factpipe.warehouse.manifest import Entry, Manifest
from factpipe.warehouse.store import Output, SnapshotStore

_VERSION = 1
_NOUNS = {
    "model_predictions": "answers",
    "explanation_scores": "explanation scores",
    "contamination_scores": "contamination scores",
}
_READS = (
    "filtered_pairs",
    "extracted_claims",
    "evidence_library",
    "model_predictions",
    "explanation_scores",
    "contamination_scores",
    "retrieval_scores",
)


def plan_leaderboards(project: Project, store: SnapshotStore, manifest: Manifest) -> tuple[Job, list[Entry]]:
    surveys = survey_snapshot(project, store, manifest)
    raw, candidates = (manifest.slices[str(key)] for key in (RAW, CANDIDATES_KEY))
    inputs = [
        candidates,
        *(entry for survey in surveys for key, entry in survey.current.items() if key.asset in _READS),
    ]
    for job in (influence_job(project, raw, candidates), plan_clusters(project, store, raw, surveys)[0]):
        inputs += [entry] if (entry := manifest.get(job.key)) and entry.recipe == job.recipe else []
    config = project.config
    job = Job.of(
        LEADERBOARDS,
        _VERSION,
        inputs,
        seed=config.seed,
        scoring=as_json(config.scoring),
        failures=sum(entry.failures for entry in inputs),
        thresholds=project.thresholds.recipe(),
        cutoffs={name: str(model.cutoff) for name, model in config.models.items() if model.cutoff},
        notices=_notices(project, raw, candidates, surveys),
    )
    return job, inputs


def build_leaderboards(project: Project, scope: Scope) -> Built:
    store = SnapshotStore(project.home, scope.snapshot)
    manifest = store.manifest()
    job, inputs = plan_leaderboards(project, store, manifest)
    entry = manifest.get(LEADERBOARDS)
    is_current = entry is not None and entry.recipe == job.recipe
    report = project.home.report(scope.snapshot)
    if entry is None or not is_current:
        output = _score(project, store, inputs)
        # First, so that a crash cannot leave an old report beside new scores.
        report.unlink(missing_ok=True)
        entry = store.publish(*job, output)
    if not report.exists():
        from factpipe.publish.report import render_report

        project.home.write(report, render_report(store, [manifest.slices[str(RAW)], *inputs, entry], project.config))
    return Built([entry], rebuilt=0 if is_current else 1)


def _notices(project: Project, raw: Entry, candidates: Entry, surveys: Sequence[Survey]) -> list[str]:
    """What a reader must know of the claims that the scores leave out."""
    notices = []
    limit = candidates.recipe.settings["limit"]
    if candidates.recipe != candidates_job(project, raw, limit).recipe:
        raise NotReadyError("candidates", surveys[0].store.snapshot if surveys else "this snapshot")
    if limit:
        notices.append(f"This is a sample of at most {limit} candidates per language.")
    wanted = wanted_by(project, Scope(""))
    unbuilt = []
    for survey in surveys:
        built = survey.by_domain("extracted_claims")
        missing = [domain for domain in project.config.domains if domain not in built]
        if missing:
            unbuilt.append(survey.language + (f" ({', '.join(missing)})" if built else ""))
        for asset, noun in _NOUNS.items():
            keys = [job.key for job in survey.planned if job.key.asset == asset and wanted(job.key)]
            if parts := sorted({key.part or "" for key in keys if key not in survey.current}):
                notices.append(f"{survey.language}: {noun} of {', '.join(parts)} are missing or out of date.")
        if failed := sum(entry.rows(FAILURES.name) for entry in survey.current.values()):
            notices.append(f"{survey.language}: curation failed on {failed} items. The view `failures` has the causes.")
        for key, entry in survey.current.items():
            if key.asset == "evidence_library" and entry.failures:
                notices.append(f"{survey.language}: the library is incomplete, since searches or crawls failed.")
            if "skipped" in entry.facts:
                notices.append(f"{survey.language}: {key.part} was skipped: {entry.facts['skipped']}.")
    if unbuilt:
        notices.insert(0, f"Not built, or out of date, and so not in these scores: {'; '.join(unbuilt)}.")
    return list(dict.fromkeys(notices))


def _score(project: Project, store: SnapshotStore, inputs: Sequence[Entry]) -> Output:
    config = project.config
    claims = store.read(CLAIMS, *inputs, where=pl.col("split") == "test")
    scores = store.read(CONTAMINATION, *inputs)
    flags = standings(scores, project.thresholds)
    field = Field(project, store, inputs, claims, flags)
    models, entrants = project.studied_models(list(field.predictions)), field.entrants()
    gold = [GoldClaim(c.claim_id, c.label, c.language, c.domain, c.cluster_id) for c in claims]
    board = build_leaderboard(
        gold,
        entrants,
        {"controlled": controlled_set(flags, models)} if models else {},
        config.scoring.draws,
        config.seed,
    )
    searchers = [
        Searcher(name, system.track, (system.model, system.settings.effort), {row.claim_id: row for row in rows})
        for name, rows in field.predictions.items()
        if (system := project.systems[name]).searches_the_web
    ]
    aligned = align_sources(
        gold, {c.claim_id: c.evidence_urls for c in claims}, searchers, config.scoring.draws, config.seed
    )
    return Output(
        {
            LEADERBOARD: board.scores,
            PAIRED_TESTS: board.tests,
            SYSTEMS: field.cards(),
            ALIGNMENT: aligned.systems,
            TOP_HOSTS: aligned.hosts,
            GUIDED_EFFECTS: aligned.effects,
            **analyse(project, store, inputs, claims, scores, flags, entrants),
        },
        facts={"test": len(claims), "absent": field.absent_scores()},
    )
