"""Prints what a run gave."""

from collections.abc import Callable, Sequence

import click

from factpipe.api import IncompleteRunError, RunResults
from factpipe.assets import asset_graph
from factpipe.cli.costs import print_estimates
from factpipe.cli.terminal import print_controlled, print_explanations, print_leaderboard, print_rates, print_table
from factpipe.operations.narration import row_counts
from factpipe.schema.tables import LEADERBOARD, RATES
from factpipe.schema.vocabulary import ALL
from factpipe.warehouse.slices import LEADERBOARDS, LeaderboardFacts
from factpipe.warehouse.store import SnapshotStore


def print_built(build: Callable[[], Sequence[RunResults]], until: str | None = None) -> None:
    """Print each snapshot's estimate, leaderboard or row counts, also where some of the run failed."""
    built: Sequence[RunResults] = ()
    try:
        built = build()
    except IncompleteRunError as error:
        built = error.results
        raise
    finally:
        for results in built:
            if results.estimate is not None:
                print_estimates(results.snapshot, results.estimate)
            elif until not in (None, LEADERBOARDS.asset):
                counts = row_counts(results.entries, asset_graph().upstream(until)).items()
                print_table(["asset", "language", "rows"], [(name, own or ALL, n) for (name, own), n in counts])
            else:
                print_results(results.store)


def print_results(store: SnapshotStore, in_full: bool = True) -> None:
    if not (board := store.manifest().get(LEADERBOARDS)):
        return
    scores, facts = store.read(LEADERBOARD, board), LeaderboardFacts.of(board)
    print_leaderboard(store.snapshot, scores)
    if not scores:
        click.echo("There are no test claims to score. `factpipe status` and the view `funnel` show why.")
    elif in_full:
        print_explanations(scores)
        print_controlled(scores, facts.left_out)
        print_rates(store.read(RATES, board))
    absent = [" ".join(facts.absent)] * in_full
    for notice in filter(None, [*board.recipe.settings["notices"], *facts.caveats, *absent]):
        click.echo(notice)
    click.echo(f"Report: {store.home.report(store.snapshot)}")
