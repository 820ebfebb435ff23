"""`init` and `ui`."""

import os
import sys
from pathlib import Path

import click

from factpipe.cli.shell import current_home, home_option
from factpipe.home import HOME_VARIABLE
from factpipe.shipped import SHIPPED

_PRESETS = Path(__file__).parents[1] / "presets"


@click.command()
@home_option
def init() -> None:
    """Make a home, with a commented factpipe.toml and an inbox."""
    home = current_home()
    home.inbox.mkdir(parents=True, exist_ok=True)
    home.prepare_dagster()
    if home.config.exists():
        click.echo(f"Kept {home.config}, which was there already.")
    else:
        home.write(home.config, (_PRESETS / "default.toml").read_text("utf-8"))
        click.echo(f"Wrote {home.config}")
    click.echo(f"Next: `factpipe run INPUT`, or put an archive in {home.inbox} and open `factpipe ui`.")


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), default=3000, show_default=True)
@click.option("--host", default="127.0.0.1", show_default=True)
@home_option
def ui(port: int, host: str) -> None:
    """Serve the Dagster UI for this home."""
    from factpipe.project import Project

    home = Project.open(current_home()).home
    home.inbox.mkdir(parents=True, exist_ok=True)
    environment = os.environ | {HOME_VARIABLE: str(home.root), "DAGSTER_HOME": str(home.prepare_dagster())}
    command = [sys.executable, "-m", "dagster", "dev", "--workspace", str(SHIPPED / "workspace.yaml")]
    click.echo(f"The UI will be at http://{host}:{port}. Ctrl-C stops it.", err=True)
    os.execve(sys.executable, [*command, "--host", host, "--port", str(port)], environment)
