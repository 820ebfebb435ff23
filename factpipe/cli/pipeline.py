"""Drives one snapshot through Dagster, and prints the result."""

from collections.abc import Sequence

import click

from factpipe.errors import FactpipeError
from factpipe.home import Home
from factpipe.progress import log
from factpipe.project import Project
from factpipe.publish.terminal import print_leaderboard, print_rates, print_table
from factpipe.sources.registry import detect_source
from factpipe.stages.candidates import chosen_languages
from factpipe.stages.languages import chosen_systems
from factpipe.stages.plan import CANDIDATES_KEY, LEADERBOARDS, Scope
from factpipe.tables import LEADERBOARD, RATES
from factpipe.vocabulary import ASSETS, Asset
from factpipe.warehouse.store import SnapshotStore


def run_pipeline(home: Home, scope: Scope, languages: Sequence[str], until: Asset) -> None:
    assert scope.path
    project, store = Project.open(home), SnapshotStore(home, scope.snapshot)
    # Before Dagster starts, so that a plain mistake is told at once and leaves no partition behind.
    chosen_systems(project, scope)
    detect_source(scope.path)
    from factpipe.defs.launch import Launcher, needed_for, open_instance

    config = {
        "home": str(home.root),
        "path": str(scope.path),
        "limit": scope.limit,
        "domains": list(scope.domains),
        "systems": list(scope.systems),
    }
    counts: list[tuple[str, str, int]] = []
    problems: list[str] = []
    calls = 0
    with open_instance(home) as instance:
        launcher = Launcher(instance, scope.snapshot, needed_for(until), config)

        def launch(job: str, language: str | None = None) -> None:
            nonlocal calls
            if finished := launcher.run(job, language):
                rows = [(asset, finished.rows[asset]) for asset in ASSETS if asset in finished.rows]
                log.info("%s: %s", language or scope.snapshot, ", ".join(f"{a} {count:,}" for a, count in rows))
                counts.extend((asset, language or "all", count) for asset, count in rows)
                problems.extend(finished.problems)
                calls += finished.calls

        launch("ingest")
        for language in _languages(project, store, languages) if until not in ASSETS[:2] else ():
            try:
                launch("build_language", language)
            except FactpipeError as error:
                if error.stops_every_language:
                    raise
                problems.append(f"{language}: {error}")
        launch("rank")

    log.info("%s model calls.", f"{calls:,}")
    if until == "leaderboards":
        _print_results(store)
    else:
        print_table(["asset", "language", "rows"], counts)
    if problems:
        raise FactpipeError("\n".join([*problems, "Run the same command again to retry what failed."]))


def _languages(project: Project, store: SnapshotStore, asked: Sequence[str]) -> list[str]:
    candidates = store.manifest().slices[str(CANDIDATES_KEY)]
    languages = list(dict.fromkeys(asked or chosen_languages(project.config, candidates)))
    if empty := [language for language in languages if language not in candidates.facts["languages"]]:
        log.warning("The snapshot has no candidates in: %s.", ", ".join(empty))
    return languages


def _print_results(store: SnapshotStore) -> None:
    board = store.manifest().slices[str(LEADERBOARDS)]
    if scores := store.read(LEADERBOARD, board):
        print_leaderboard(store.snapshot, scores)
        print_rates(store.read(RATES, board))
    else:
        click.echo("There are no test claims to score. To see why: factpipe sql 'FROM funnel'")
    for notice in board.recipe.settings["notices"]:
        click.echo(notice)
    click.echo(f"Report: {store.home.report(store.snapshot)}")
