"""Which slices of a snapshot are done, and which the config would now build differently."""

from dataclasses import dataclass
from typing import Literal

from factpipe.project import Project
from factpipe.schema.vocabulary import DOMAINS, Domain
from factpipe.stages.candidates import candidates_job, chosen_languages
from factpipe.stages.languages import survey_language, wanted_by
from factpipe.stages.leaderboards import plan_leaderboards
from factpipe.stages.plan import CANDIDATES_KEY, LEADERBOARDS, RAW, Scope, Survey
from factpipe.stages.setbacks import setbacks
from factpipe.warehouse.manifest import Manifest
from factpipe.warehouse.store import SnapshotStore

State = Literal["done", "partial", "stale", "failed", "missing"]


@dataclass(frozen=True)
class SliceStatus:
    state: State
    test_claims: int | None


@dataclass(frozen=True)
class SnapshotStatus:
    candidates: State
    leaderboards: State
    slices: dict[str, dict[Domain, SliceStatus]]
    """By language."""
    limit: int | None = None


def snapshot_status(project: Project, store: SnapshotStore) -> SnapshotStatus:
    manifest = store.manifest()
    raw, candidates, board = (manifest.get(key) for key in (RAW, CANDIDATES_KEY, LEADERBOARDS))
    if not (raw and candidates):
        return SnapshotStatus("missing", "missing", {})
    limit = candidates.recipe.settings["limit"]
    if candidates.recipe != candidates_job(project, raw, limit).recipe:
        return SnapshotStatus("stale", "stale" if board else "missing", {})
    slices = {}
    for language in dict.fromkeys([*chosen_languages(project.config, candidates), *manifest.languages]):
        survey = survey_language(project, store, manifest, language)
        slices[language] = {domain: _slice_status(survey, manifest, domain) for domain in DOMAINS}
    is_current = board and board.recipe == plan_leaderboards(project, store, manifest)[0].recipe
    return SnapshotStatus("done", "done" if is_current else "stale" if board else "missing", slices, limit)


def _slice_status(survey: Survey, manifest: Manifest, domain: Domain) -> SliceStatus:
    wanted = wanted_by(survey.project, Scope(survey.store.snapshot, domains=[domain]))
    keys = [job.key for job in survey.planned if wanted(job.key)]
    claims = survey.entry("extracted_claims", domain)
    due = [key for key in keys if key not in survey.current]
    state: State
    if due and any(own.language == survey.language and domain in own.domains for own in setbacks(survey.store)):
        state = "failed"
    elif not any(entry.key[1:3] == (survey.language, domain) for entry in manifest.slices.values()):
        state = "missing"
    elif any(manifest.get(key) for key in due):
        state = "stale"
    elif any(survey.current[key].failures for key in keys if key in survey.current):
        state = "failed"
    else:
        state = "partial" if due else "done"
    return SliceStatus(state, claims.facts["test"] if claims else None)
