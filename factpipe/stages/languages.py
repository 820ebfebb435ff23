"""Runs the assets that are built per language."""

from collections.abc import Callable, Collection

from factpipe.project import Project
from factpipe.schema.vocabulary import Asset
from factpipe.stages import claims, contamination, evidence, explanations, pairs, predictions, retrieval
from factpipe.stages.candidates import chosen_languages, current_candidates
from factpipe.stages.influence import influence_job
from factpipe.stages.plan import CANDIDATES_KEY, INFLUENCE_KEY, RAW, Built, NotReadyError, Scope, Survey
from factpipe.systems.base import Baseline
from factpipe.util.errors import InputError, suggest
from factpipe.warehouse.manifest import Entry, Manifest, SliceKey
from factpipe.warehouse.store import SnapshotStore

STEPS = [
    *pairs.STEPS,
    *claims.STEPS,
    *evidence.STEPS,
    *predictions.STEPS,
    *explanations.STEPS,
    *contamination.STEPS,
    *retrieval.STEPS,
]


def survey_language(
    project: Project, store: SnapshotStore, manifest: Manifest, language: str, until: Asset | None = None
) -> Survey:
    above = {entry.key: entry for entry in manifest.consistent() if entry.key in (RAW, CANDIDATES_KEY)}
    if CANDIDATES_KEY not in above:
        raise NotReadyError("candidates", store.snapshot)
    weighed = manifest.get(INFLUENCE_KEY)
    if weighed and weighed.recipe == influence_job(project, above[RAW], above[CANDIDATES_KEY]).recipe:
        above[INFLUENCE_KEY] = weighed
    survey = Survey(project, store, language, above)
    last = max(index for index, step in enumerate(STEPS) if until in (None, step.asset))
    for step in STEPS[: last + 1]:
        for job in list(step.plan(survey)):
            survey.planned.append(job)
            if (stored := manifest.get(job.key)) and stored.recipe == job.recipe:
                survey.current[job.key] = stored
    return survey


def survey_snapshot(
    project: Project, store: SnapshotStore, manifest: Manifest, until: Asset | None = None
) -> list[Survey]:
    """The languages that are built, and those that the config wants."""
    candidates = next((entry for entry in manifest.consistent() if entry.key == CANDIDATES_KEY), None)
    if not candidates:
        raise NotReadyError("candidates", store.snapshot)
    languages = sorted({*manifest.languages, *chosen_languages(project.config, candidates)})
    return [survey_language(project, store, manifest, language, until) for language in languages]


def current_entries(project: Project, store: SnapshotStore) -> list[Entry]:
    """The slices of every language."""
    surveys = survey_snapshot(project, store, store.manifest())
    return [entry for survey in surveys for key, entry in survey.current.items() if key.language]


def chosen_systems(project: Project, scope: Scope) -> list[str]:
    """The baselines always run, since a score means little without them."""
    asked = []
    for name in scope.systems:
        # A sweep's own name stands for all its points.
        if not (named := [own for own in project.systems if own == name or own.startswith(f"{name}@")]):
            raise InputError(f'There is no system "{name}". {suggest(name, project.systems)}')
        asked += named
    baselines = [name for name in project.config.default_systems if isinstance(project.systems[name], Baseline)]
    return list(dict.fromkeys([*baselines, *(asked or project.config.default_systems)]))


def wanted_by(project: Project, scope: Scope) -> Callable[[SliceKey], bool]:
    domains, systems = scope.domains or project.config.domains, chosen_systems(project, scope)
    parts = {
        "model_predictions": systems,
        "explanation_scores": systems,
        "contamination_scores": project.studied_models(systems),
        "retrieval_scores": project.config.retrieval.scored,
    }
    return lambda key: key.domain in (None, *domains) and (key.part is None or key.part in parts[key.asset])


def _is_due(survey: Survey, key: SliceKey) -> bool:
    if not (entry := survey.current.get(key)):
        return True
    return entry.failures > 0 or bool(entry.facts.get(pairs.POSTS_TO_LOOK_UP) and survey.project.posts.has_token)


def is_up_to_date(project: Project, scope: Scope, assets: Collection[str]) -> bool:
    """The first slice that is due always has current inputs, so it is among those planned."""
    assert scope.language
    store, wanted = SnapshotStore(project.home, scope.snapshot), wanted_by(project, scope)
    last = [step.asset for step in STEPS if step.asset in assets][-1]
    survey = survey_language(project, store, store.manifest(), scope.language, last)
    return not any(job.key.asset in assets and wanted(job.key) and _is_due(survey, job.key) for job in survey.planned)


def build_language(project: Project, asset: Asset, scope: Scope) -> Built:
    assert scope.language
    store, wanted = SnapshotStore(project.home, scope.snapshot), wanted_by(project, scope)
    rebuilt = 0
    # Before any money is spent on candidates that no leaderboard would take.
    current_candidates(project, store)
    for step in (step for step in STEPS if step.asset == asset):
        survey = survey_language(project, store, store.manifest(), scope.language, asset)
        _require_inputs(survey, asset, scope)
        due = [job for job in step.plan(survey) if wanted(job.key) and _is_due(survey, job.key)]
        for job, output in step.build(survey, due) if due else ():
            survey.current[job.key] = store.publish(*job, output)
            rebuilt += 1
    entries = [entry for key, entry in survey.current.items() if key.asset == asset and wanted(key)]
    return Built(entries, rebuilt)


def _require_inputs(survey: Survey, asset: Asset, scope: Scope) -> None:
    """A slice whose input is not current is not even planned, and must not pass for an empty one."""
    project = survey.project
    systems = [project.systems[name] for name in chosen_systems(project, scope)]
    searches, weighs = any(s.needs_evidence for s in systems), any(s.needs_influence for s in systems)
    if asset == "model_predictions" and weighs and INFLUENCE_KEY not in survey.current:
        raise NotReadyError("influence_scores", scope.snapshot)
    for domain in scope.domains or project.config.domains:
        if asset == "extracted_claims":
            survey.need("filtered_pairs", domain)
        elif asset != "filtered_pairs":
            survey.need("extracted_claims", domain)
        needs_library = asset == "retrieval_scores" or (asset == "model_predictions" and searches)
        if needs_library and not evidence.library_entries(survey, domain):
            raise NotReadyError("evidence_library", f"{scope.snapshot}, {survey.language}, {domain}")
