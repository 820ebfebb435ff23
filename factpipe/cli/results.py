"""Prints a snapshot's stored results."""

import click

from factpipe.cli.terminal import print_controlled, print_explanations, print_leaderboard, print_rates
from factpipe.schema.tables import LEADERBOARD, RATES
from factpipe.stages.plan import LEADERBOARDS
from factpipe.warehouse.store import SnapshotStore


def print_results(store: SnapshotStore, in_full: bool = True) -> None:
    board = store.manifest().slices[str(LEADERBOARDS)]
    scores = store.read(LEADERBOARD, board)
    print_leaderboard(store.snapshot, scores)
    if not scores:
        click.echo("There are no test claims to score. `factpipe status` and the view `funnel` show why.")
    elif in_full:
        print_explanations(scores)
        print_controlled(scores, board.facts["left_out"])
        print_rates(store.read(RATES, board))
    absent = [" ".join(board.facts["absent"])] * in_full
    for notice in filter(None, [*board.recipe.settings["notices"], *board.facts["caveats"], *absent]):
        click.echo(notice)
    click.echo(f"Report: {store.home.report(store.snapshot)}")
