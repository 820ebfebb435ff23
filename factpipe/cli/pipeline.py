"""Drives one snapshot through Dagster."""

import os
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from factpipe.cli.results import print_results
from factpipe.errors import FactpipeError
from factpipe.home import Home
from factpipe.models.hosted.endpoint import key_variable
from factpipe.models.local.weights import require_local_extra
from factpipe.models.money.prices import has_price
from factpipe.models.money.spend import read_spend
from factpipe.progress import log
from factpipe.project import Project
from factpipe.publish.cells import dollars
from factpipe.publish.terminal import print_table
from factpipe.sources.registry import SOURCES, detect_source
from factpipe.stages.candidates import chosen_languages, current_candidates
from factpipe.stages.languages import chosen_systems, is_up_to_date
from factpipe.stages.plan import CANDIDATES_KEY, RAW, Scope
from factpipe.stages.run import refresh_warehouse
from factpipe.tables import main_table
from factpipe.vocabulary import ALL, INGEST_ASSETS, RANKING_ASSETS, Asset
from factpipe.warehouse.store import SnapshotStore


def _open(home: Home, scope: Scope, until: Asset) -> Project:
    """Before Dagster starts, so that a plain mistake is told at once and leaves no partition behind."""
    project = Project.open(home)
    systems = chosen_systems(project, scope)
    if scope.path:
        source, _ = detect_source(scope.path, scope.source)
    else:
        store = SnapshotStore(home, scope.snapshot)
        current_candidates(project, store)
        source = SOURCES[store.manifest().slices[str(RAW)].facts["source"]]
    if until not in INGEST_ASSETS:
        project.treatment(source.treatment).check_ready()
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


def _assets(scope: Scope, until: Asset) -> set[str]:
    """With no path, the archive and its candidates stay as they are stored."""
    from factpipe.defs.launch import needed_for

    return needed_for(until) - (set() if scope.path else {"raw_archive", "candidates"})


def estimate_pipeline(home: Home, scope: Scope, languages: Sequence[str], until: Asset) -> None:
    from factpipe.publish.costs import print_estimates
    from factpipe.stages.dry_run import estimate_run

    project = _open(home, scope, until)
    print_estimates(scope.snapshot, estimate_run(home, scope, languages, _assets(scope, until)))
    _log_spend(project, scope.snapshot)


def _log_spend(project: Project, snapshot: str) -> None:
    rows = [row for row in read_spend(project.home) if row["snapshot"] == snapshot]
    budget, unpriced = project.config.budget_usd, sum(row["calls"] for row in rows if row["usd"] is None)
    if rows or budget is not None:
        spent = dollars(sum(row["usd"] or 0 for row in rows)) + ("" if budget is None else f" of {dollars(budget)}")
        log.info(
            "Spent on %s so far: %s%s.", snapshot, spent, f", and {unpriced:,} calls of unknown price" * bool(unpriced)
        )


def run_pipeline(home: Home, scope: Scope, languages: Sequence[str], until: Asset) -> None:
    project, store = _open(home, scope, until), SnapshotStore(home, scope.snapshot)
    from factpipe.defs.launch import Finished, Launcher, open_instance

    config = {
        "home": str(home.root),
        "path": scope.path and str(scope.path),
        "limit": scope.limit,
        "source": scope.source,
        "domains": list(scope.domains),
        "systems": list(scope.systems),
    }
    assets = _assets(scope, until)
    with open_instance(home) as instance:
        launcher = Launcher(instance, scope.snapshot, assets, config)
        runs = [launcher.run("ingest")]
        _log_rows(store, None, assets)
        for language in _languages(project, store, languages) if until not in INGEST_ASSETS else ():
            try:
                if not (
                    is_up_to_date(project, replace(scope, language=language), assets)
                    and launcher.has_recorded(language)
                ):
                    runs.append(launcher.run("build_language", language))
                _log_rows(store, language, assets)
            except FactpipeError as error:
                if error.stops_every_language:
                    raise
                runs.append(Finished(problems=[f"{language}: {error}"]))
        runs.append(launcher.run("rank"))
    # Each run has done this, but Dagster would only have logged a failure.
    refresh_warehouse(home)

    log.info("%s model calls.", f"{sum(run.calls for run in runs):,}")
    _log_spend(project, scope.snapshot)
    if until == "leaderboards":
        print_results(store)
    else:
        rows = _row_counts(store, assets).items()
        print_table(["asset", "language", "rows"], [(asset, language or ALL, n) for (asset, language), n in rows])
    if problems := [problem for run in runs for problem in run.problems]:
        raise FactpipeError("\n".join([*problems, "Run the same command again to retry what failed."]))


def _row_counts(store: SnapshotStore, assets: Collection[str]) -> Counter[tuple[Asset, str | None]]:
    counts = Counter[tuple[Asset, str | None]]()
    for entry in store.manifest().consistent():
        if entry.key.asset in assets:
            counts[entry.key.asset, entry.key.language] += entry.rows(main_table(entry.key.asset, entry.rows).name)
    return counts


def _log_rows(store: SnapshotStore, language: str | None, assets: Collection[str]) -> None:
    counts = _row_counts(store, set(assets) - set(RANKING_ASSETS))
    own = (f"{asset} {n:,}" for (asset, of), n in counts.items() if of == language)
    log.info("%s: %s", language or store.snapshot, ", ".join(own))


def _languages(project: Project, store: SnapshotStore, asked: Sequence[str]) -> list[str]:
    candidates = store.manifest().slices[str(CANDIDATES_KEY)]
    languages = list(dict.fromkeys(asked or chosen_languages(project.config, candidates)))
    if empty := [language for language in languages if language not in candidates.facts["languages"]]:
        log.warning("The snapshot has no candidates in: %s.", ", ".join(empty))
    return languages
