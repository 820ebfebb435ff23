"""`sql` and `score`."""

from pathlib import Path

import click

from factpipe.cli.shell import current_home, home_option
from factpipe.util.errors import InputError

format_option = click.option(
    "--format", "output", type=click.Choice(["table", "csv", "json"]), default="table", show_default=True
)


@click.command()
@click.argument("query")
@format_option
@home_option
def sql(query: str, output: str) -> None:
    """Query the warehouse. `SHOW TABLES` lists its views."""
    import duckdb

    from factpipe.cli.formats import print_rows
    from factpipe.models.money.spend import read_spend
    from factpipe.util.progress import log
    from factpipe.warehouse.store import stored_snapshots
    from factpipe.warehouse.views import connect

    home = current_home()
    if not (stores := stored_snapshots(home)):
        log.warning("%s holds no snapshot yet, so every view is empty.", home.root)
    with connect(stores, read_spend(home)) as database:
        try:
            database.execute(query)
            if database.description:
                columns = [column[0] for column in database.description]
                rows = (row for chunk in iter(lambda: database.fetchmany(10_000), []) for row in chunk)
                print_rows(columns, rows, output)
        except duckdb.Error as error:
            raise InputError(str(error)) from None


@click.command()
@click.argument("claims", type=click.Path(path_type=Path))
@click.argument("predictions", type=click.Path(path_type=Path), nargs=-1, required=True)
@click.option("--baselines", is_flag=True, help="Add the majority and wording-only baselines.")
@format_option
@home_option
def score(claims: Path, predictions: tuple[Path, ...], baselines: bool, output: str) -> None:
    """Score files of predictions against a table of labelled claims."""
    from factpipe.cli.formats import print_rows
    from factpipe.cli.terminal import print_explanations, print_leaderboard, print_paired_tests
    from factpipe.home import default_snapshot_name
    from factpipe.project import Project
    from factpipe.schema.tables import LEADERBOARD
    from factpipe.stages.outside import score_files

    board = score_files(Project.open(current_home()), claims, predictions, baselines)
    name = default_snapshot_name(claims)
    if output == "table":
        print_leaderboard(name, board.scores)
        print_explanations(board.scores)
        print_paired_tests(board.tests)
    else:
        print_rows(["snapshot", *LEADERBOARD.schema], [(name, *dict(row).values()) for row in board.scores], output)
