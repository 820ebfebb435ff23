"""`leaderboards`: scores, tests and the report, over the slices that are current."""

from collections.abc import Sequence

import polars as pl

from factpipe.config import as_json
from factpipe.project import Project
from factpipe.schema.tables import (
    CLAIMS,
    CORRECTIONS,
    EXPLANATION_SCORES,
    FAILURES,
    JUDGEMENTS,
    LEADERBOARD,
    PREDICTIONS,
    STANDINGS,
    SYSTEMS,
)
from factpipe.schema.vocabulary import LANGUAGE_ASSETS
from factpipe.scoring.results import Results
from factpipe.site.caveats import caveats, left_out
from factpipe.site.pages import write_site
from factpipe.stages.audit import judgements_of, sheet_files
from factpipe.stages.candidates import chosen_languages, current_candidates
from factpipe.stages.clusters import plan_clusters
from factpipe.stages.gathering import gather, with_details, with_neighbours
from factpipe.stages.influence import influence_job
from factpipe.stages.languages import survey_snapshot, wanted_by
from factpipe.stages.plan import (
    LEADERBOARDS,
    RAW,
    Built,
    Job,
    Scope,
    Survey,
)
from factpipe.stages.scores import score
from factpipe.stages.submissions import submission_files
from factpipe.util.hashing import hash_file, hash_value
from factpipe.warehouse.manifest import Entry, Manifest, SliceKey
from factpipe.warehouse.store import Output, SnapshotStore, Tables

_VERSION = 2
_NOUNS = {
    "model_predictions": "answers",
    "explanation_scores": "explanation scores",
    "contamination_scores": "contamination scores",
}


def plan_leaderboards(project: Project, store: SnapshotStore, manifest: Manifest) -> tuple[Job, list[Entry]]:
    surveys = survey_snapshot(project, store, manifest)
    candidates, raw = current_candidates(project, store), manifest.slices[str(RAW)]
    inputs = [
        raw,
        candidates,
        *(entry for survey in surveys for key, entry in survey.current.items() if key.asset in LANGUAGE_ASSETS),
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
        audits=_audits(project, store, inputs),
        submissions={path.stem: hash_file(path) for path in submission_files(project.home, store.snapshot)},
        thresholds=project.thresholds.recipe(),
        cutoffs={name: str(model.cutoff) for name, model in config.models.items() if model.cutoff},
        notices=_notices(project, manifest, candidates, surveys),
    )
    return job, inputs


def _audits(project: Project, store: SnapshotStore, inputs: Sequence[Entry]) -> str | None:
    """Of this snapshot's claims alone, so that auditing another leaves it up to date."""
    if not sheet_files(project.home):
        return None
    judgements = judgements_of(project.home, store.scan(CLAIMS, *inputs).collect())
    return hash_value([dict(judgement) for judgement in judgements]) if judgements else None


def build_leaderboards(project: Project, scope: Scope) -> Built:
    store = SnapshotStore(project.home, scope.snapshot)
    manifest = store.manifest()
    job, inputs = plan_leaderboards(project, store, manifest)
    entry = manifest.get(LEADERBOARDS)
    is_current = entry is not None and entry.recipe == job.recipe
    report = project.home.report(scope.snapshot)
    if entry and is_current and report.exists() and not scope.redraws:
        return Built([entry])
    results = gather(project, store, inputs, job.recipe.settings["notices"])
    if not (entry and is_current):
        output = _output(results)
        # First, so that a crash cannot leave an old site beside new scores.
        report.unlink(missing_ok=True)
        entry = store.publish(*job, output)
    with project.home.scratch() as scratch:
        write_site(with_neighbours(with_details(results, store, inputs, entry), store), scratch / "new")
        report.parent.mkdir(parents=True, exist_ok=True)
        report.parent.rename(scratch / "old")
        (scratch / "new").rename(report.parent)
    return Built([entry], rebuilt=0 if is_current else 1)


def _output(results: Results) -> Output:
    """With the rows that lie in no other slice, so that the views show them too."""
    scored, cards = score(results), results.frame(SYSTEMS)
    outside = pl.col("system").is_in(cards.filter("self_reported")["system"].to_list())
    own: Tables = {table: results.frame(table).filter(outside) for table in (PREDICTIONS, EXPLANATION_SCORES)}
    shown = results.with_frames({table: table.frame(scored[table]) for table in (LEADERBOARD, STANDINGS, CORRECTIONS)})
    facts: dict[str, object] = {"caveats": caveats(shown), "left_out": left_out(shown)}
    facts |= {"absent": results.about.absent, "scored": [table.name for table in scored]}
    return Output({**scored, **own, SYSTEMS: cards, JUDGEMENTS: results.frame(JUDGEMENTS)}, facts=facts)


def _notices(project: Project, manifest: Manifest, candidates: Entry, surveys: Sequence[Survey]) -> list[str]:
    """What a reader must know of the claims that the scores leave out."""
    notices = []
    limit = candidates.recipe.settings["limit"]
    if limit:
        notices.append(f"This is a sample of at most {limit} candidates per language.")
    wanted = wanted_by(project, Scope(""))
    unbuilt, untested, chosen = [], [], chosen_languages(project.config, candidates)
    for survey in surveys:
        built = survey.by_domain("extracted_claims")
        missing = [domain for domain in project.config.domains if domain not in built]
        if survey.language not in chosen:
            # Of a language that was added by hand, only the domains that were built once are due.
            missing = [d for d in missing if manifest.get(SliceKey("extracted_claims", survey.language, d))]
        if any(e.rows(CLAIMS.name) for e in built.values()) and not any(e.facts["test"] for e in built.values()):
            untested.append(survey.language)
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
    if untested:
        notices.append(f"{', '.join(untested)}: there are training claims, but no test claim to score.")
    if unbuilt:
        notices.insert(0, f"Not built, or out of date, and so not in these scores: {'; '.join(unbuilt)}.")
    return list(dict.fromkeys(notices))
