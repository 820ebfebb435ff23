"""Drives one snapshot through Dagster."""

import os
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from factpipe.cli.results import print_results
from factpipe.cli.spending import log_cost, log_spend
from factpipe.cli.terminal import print_table
from factpipe.home import Home
from factpipe.models.gateway import Gateway
from factpipe.models.hosted.endpoint import key_variable
from factpipe.models.local.weights import require_local_extra
from factpipe.models.money.ledger import RAISE_IT
from factpipe.models.money.prices import has_price
from factpipe.project import Project
from factpipe.schema.tables import main_table
from factpipe.schema.vocabulary import ALL, INGEST_ASSETS, RANKING_ASSETS, Asset
from factpipe.sources.registry import SOURCES, detect_source
from factpipe.stages.candidates import chosen_languages, current_candidates
from factpipe.stages.languages import chosen_systems, is_up_to_date
from factpipe.stages.plan import CANDIDATES_KEY, RAW, Scope
from factpipe.util.errors import FactpipeError
from factpipe.util.progress import log
from factpipe.warehouse.store import SnapshotStore

_ALWAYS_COUNTED = ("candidates", "filtered_pairs", "extracted_claims")


def _open(home: Home, scope: Scope, until: Asset) -> Project:
    """Before Dagster starts, so that a plain mistake is told at once and leaves no partition behind."""
    project = Project.open(home)
    systems, store = chosen_systems(project, scope), SnapshotStore(home, scope.snapshot)
    if scope.path:
        source, _ = detect_source(scope.path, scope.source)
        _warn_of_a_sample(store, scope)
    else:
        current_candidates(project, store)
        source = SOURCES[store.manifest().slices[str(RAW)].facts["source"]]
    if until not in INGEST_ASSETS:
        project.strategy(source.strategy).check_ready()
    curation = project.config.curation
    for name in project.models_in_use(systems):
        model = project.config.models[name]
        # Before curation is paid for. Whether curation itself needs its keyless models shows only in the data.
        if until == "leaderboards" and not model.is_hosted and name not in (curation.nli, curation.embedder):
            require_local_extra(name)
        if (variable := key_variable(model)) and not os.environ.get(variable):
            log.warning('%s is not set, so "%s" can give only the answers that are stored.', variable, name)
        if not has_price(model):
            log.warning('The price of "%s" is unknown. To count its cost, give models.%s.usd_per_million.', name, name)
    return project


def _warn_of_a_sample(store: SnapshotStore, scope: Scope) -> None:
    manifest = store.manifest()
    candidates = manifest.get(CANDIDATES_KEY)
    if scope.limit and candidates and manifest.languages and not candidates.recipe.settings["limit"]:
        log.warning(
            "--limit puts a sample in the place of the whole %s. A run without it brings that back from the stored "
            'answers. To have both, give the sample a name: --snapshot "%s-trial".',
            scope.snapshot,
            scope.snapshot,
        )


def _assets(scope: Scope, until: Asset) -> set[str]:
    """With no path, the archive and its candidates stay as they are stored."""
    from factpipe.defs.launch import needed_for

    return needed_for(until) - (set() if scope.path else {"raw_archive", "candidates"})


def estimate_pipeline(home: Home, scope: Scope, languages: Sequence[str], until: Asset) -> None:
    from factpipe.cli.costs import print_estimates
    from factpipe.stages.dry_run import estimate_run

    project = _open(home, scope, until)
    log.info("Making the run on a scratch copy, with no model.")
    estimates = estimate_run(home, scope, languages, _assets(scope, until))
    print_estimates(scope.snapshot, estimates)
    log_spend(project, scope.snapshot, sum(estimate.usd or 0 for estimate in estimates.values()))


def run_pipeline(home: Home, scope: Scope, languages: Sequence[str], until: Asset) -> None:
    project, store = _open(home, scope, until), SnapshotStore(home, scope.snapshot)
    assets, before = _assets(scope, until), Gateway.answered.copy()
    try:
        problems = _launch(project, scope, languages, assets)
    except BaseException:
        if Gateway.answered != before:
            log_cost(project, scope.snapshot, Gateway.answered - before)
        raise
    log_cost(project, scope.snapshot, Gateway.answered - before)
    if until == "leaderboards":
        print_results(store)
    else:
        rows = _row_counts(store, assets).items()
        print_table(["asset", "language", "rows"], [(asset, language or ALL, n) for (asset, language), n in rows])
    if problems:
        raise FactpipeError(_summed_up(problems))


def _launch(project: Project, scope: Scope, languages: Sequence[str], assets: Collection[str]) -> list[str]:
    """Returns what went wrong."""
    from factpipe.defs.launch import Launcher, open_instance

    store = SnapshotStore(project.home, scope.snapshot)
    config = {
        "home": str(project.home.root),
        "path": scope.path and str(scope.path),
        "limit": scope.limit,
        "source": scope.source,
        "domains": list(scope.domains),
        "systems": list(scope.systems),
    }
    with open_instance(project.home) as instance:
        launcher = Launcher(instance, scope.snapshot, assets, config)
        problems = launcher.run("ingest")
        _log_rows(store, None, assets)
        for language in _languages(project, store, languages) if "filtered_pairs" in assets else ():
            try:
                is_done = is_up_to_date(project, replace(scope, language=language), assets)
                if not (is_done and launcher.has_recorded(language)):
                    problems += launcher.run("build_language", language)
                _log_rows(store, language, assets)
            except FactpipeError as error:
                if error.stops_every_language:
                    raise
                problems.append(f"{language}: {error}")
        return problems + launcher.run("rank")


def _summed_up(problems: Sequence[str]) -> str:
    """A budget that is reached fails every later step alike, and so is told once."""
    lines = "\n".join(problems).splitlines()
    if unpaid := [line for line in lines if line.endswith(RAISE_IT)]:
        more = [f"The budget stopped {len(unpaid) - 1} more steps."] * (len(unpaid) > 1)
        return "\n".join([*(line for line in lines if line not in unpaid), *more, unpaid[0]])
    return "\n".join([*lines, "Run the same command again to retry what failed."])


def _row_counts(store: SnapshotStore, assets: Collection[str]) -> Counter[tuple[Asset, str | None]]:
    counts = Counter[tuple[Asset, str | None]]()
    for entry in store.manifest().consistent():
        if entry.key.asset in assets:
            counts[entry.key.asset, entry.key.language] += entry.rows(main_table(entry.key.asset, entry.rows).name)
    return counts


def _log_rows(store: SnapshotStore, language: str | None, assets: Collection[str]) -> None:
    counts = _row_counts(store, set(assets) - set(RANKING_ASSETS))
    # The later assets are empty wherever they do not apply.
    own = [f"{a} {n:,}" for (a, of), n in counts.items() if of == language and (n or a in _ALWAYS_COUNTED)]
    tests = [e.facts["test"] for e in store.manifest().consistent() if e.key[:2] == ("extracted_claims", language)]
    if own:
        log.info(
            "%s: rows in %s%s",
            language or store.snapshot,
            ", ".join(own),
            f"; test claims {sum(tests):,}" * bool(tests),
        )


def _languages(project: Project, store: SnapshotStore, asked: Sequence[str]) -> list[str]:
    candidates = store.manifest().slices[str(CANDIDATES_KEY)]
    languages = list(dict.fromkeys(asked or chosen_languages(project.config, candidates)))
    if empty := [language for language in languages if language not in candidates.facts["languages"]]:
        log.warning("The snapshot has no candidates in: %s.", ", ".join(empty))
    return languages
