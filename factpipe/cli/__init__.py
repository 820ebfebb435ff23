"""The `factpipe` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import click

from factpipe import __version__
from factpipe.cli.diff import diff
from factpipe.cli.editions import edition, evaluate
from factpipe.cli.inspect import score, sql
from factpipe.cli.operate import backfill, backup, forecast, gc, status
from factpipe.cli.publish import export_answers, release, report, submit
from factpipe.cli.review import audit, calibrate
from factpipe.cli.run import demo, fetch, run
from factpipe.cli.setup import check, init, ui
from factpipe.cli.shell import Shell, home_option

_BUILDING = [demo, evaluate, init, check, fetch, run, backfill, ui, status, forecast, diff, sql, backup, gc]
_PUBLISHING = [edition, score, submit, export_answers, calibrate, audit, report, release]


@click.group(cls=Shell, commands=[*_BUILDING, *_PUBLISHING])
@home_option
@click.version_option(__version__, prog_name="factpipe")
def main() -> None:
    """Fresh fact-checking benchmarks from raw archives, with contamination-scored leaderboards."""
