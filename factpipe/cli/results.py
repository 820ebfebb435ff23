"""Prints a snapshot's stored results."""

import click

from factpipe.publish.terminal import print_controlled, print_explanations, print_leaderboard, print_rates
from factpipe.stages.plan import LEADERBOARDS
from factpipe.tables import LEADERBOARD, RATES
from factpipe.warehouse.store import SnapshotStore


def print_results(store: SnapshotStore) -> None:
    board = store.manifest().slices[str(LEADERBOARDS)]
    if scores := store.read(LEADERBOARD, board):
        print_leaderboard(store.snapshot, scores)
        print_explanations(scores)
        print_controlled(scores)
        print_rates(store.read(RATES, board))
    else:
        click.echo("There are no test claims to score. To see why: factpipe sql 'FROM funnel'")
    for notice in [*board.recipe.settings["notices"], *board.facts["absent"]]:
        click.echo(notice)
    click.echo(f"Report: {store.home.report(store.snapshot)}")
