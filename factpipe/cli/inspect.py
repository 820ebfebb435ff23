"""`sql` and `score`."""

from pathlib import Path

import click

from factpipe.cli.shell import current_home, home_option, home_paths

format_option = click.option(
    "--format", "output", type=click.Choice(["table", "csv", "json"]), default="table", show_default=True
)


@click.command()
@click.argument("query")
@format_option
@home_option
def sql(query: str, output: str) -> None:
    """Query the warehouse. `SHOW TABLES` lists its views."""
    from factpipe.cli.terminal import print_rows
    from factpipe.util.progress import log
    from factpipe.warehouse.views import query_errors_explained

    if not any(home_paths().data.glob("*/manifest.json")):
        log.warning("%s holds no snapshot yet, so every view is empty.", home_paths().root)
    with current_home().connect(for_query=query) as database, query_errors_explained():
        database.execute(query)
        if database.description:
            columns = [column[0] for column in database.description]
            rows = (row for chunk in iter(lambda: database.fetchmany(10_000), []) for row in chunk)
            print_rows(columns, rows, output)


@click.command()
@click.argument("claims", type=click.Path(path_type=Path))
@click.argument("predictions", type=click.Path(path_type=Path), nargs=-1, required=True)
@click.option("--baselines", is_flag=True, help="Add the majority and wording-only baselines.")
@format_option
@home_option
def score(claims: Path, predictions: tuple[Path, ...], baselines: bool, output: str) -> None:
    """Score files of predictions against a table of labelled claims."""
    from factpipe.cli.terminal import (
        print_explanations,
        print_figures,
        print_leaderboard,
        print_paired_tests,
        print_rows,
    )
    from factpipe.schema.tables import LEADERBOARD, PAIRED_TESTS

    board, tests = current_home().score(claims, *predictions, baselines=baselines)
    if output == "table":
        print_leaderboard(board["snapshot"][0], scores := LEADERBOARD.rows(board.drop("snapshot")))
        print_figures(scores)
        print_explanations(scores)
        print_paired_tests(PAIRED_TESTS.rows(tests.drop("snapshot")))
    else:
        print_rows(board.columns, board.rows(), output)
