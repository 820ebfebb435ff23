"""`run`, `demo` and `fetch`."""

from datetime import datetime
from pathlib import Path

import click

from factpipe.cli.shell import current_home, home_option
from factpipe.home import checked_snapshot_name, default_snapshot_name
from factpipe.schema.vocabulary import ASSETS, Asset
from factpipe.util.errors import InputError

DEMO_ARCHIVE = Path(__file__).parents[1] / "demo"


@click.command()
@click.argument("archive", metavar="INPUT", type=click.Path(path_type=Path))
@click.option("--snapshot", metavar="NAME", help="Default: the name of INPUT.")
@click.option("--source", metavar="KIND", help="Default: told from the content.")
@click.option(
    "--language", "languages", metavar="L", multiple=True, help="Default: the five largest; all of a data set's."
)
@click.option("--domain", "domains", metavar="D", multiple=True, help="Default: all.")
@click.option("--system", "systems", metavar="S", multiple=True, help="The baselines always run.")
@click.option("--until", type=click.Choice(ASSETS), default="leaderboards", help="Run this asset and what it needs.")
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Sample N candidates per language.")
@click.option("--dry-run", is_flag=True, help="Show the calls, tokens and dollars that it would take, and stop.")
@home_option
def run(
    archive: Path,
    snapshot: str | None,
    source: str | None,
    languages: tuple[str, ...],
    domains: tuple[str, ...],
    systems: tuple[str, ...],
    until: Asset,
    limit: int | None,
    dry_run: bool,
) -> None:
    """Take an archive to a leaderboard. Work that is up to date is skipped."""
    from factpipe.cli.pipeline import estimate_pipeline, run_pipeline
    from factpipe.config import checked_domain, checked_language
    from factpipe.stages.plan import Scope

    archive = archive.expanduser().resolve()
    name = checked_snapshot_name(snapshot or default_snapshot_name(archive))
    scope = Scope(name, None, [checked_domain(domain) for domain in domains], systems, archive, limit, source)
    go = estimate_pipeline if dry_run else run_pipeline
    go(current_home(), scope, [checked_language(code) for code in languages], until)


@click.command()
@home_option
def demo() -> None:
    """Run everything on a small, model-written archive in five languages."""
    from factpipe.cli.pipeline import run_pipeline
    from factpipe.operations.inbox import is_free
    from factpipe.project import Project
    from factpipe.stages.plan import Scope
    from factpipe.util.progress import log

    log.info("The demo's posts, notes and evidence are model-written, and their places are invented.")
    project = Project.open(current_home())
    if paid := [m for m in project.models_in_use(list(project.config.default_systems)) if not is_free(project, m)]:
        log.warning("The demo follows %s, and so pays for %s.", project.home.config, ", ".join(paid))
    run_pipeline(project.home, Scope("demo", path=DEMO_ARCHIVE), [], "leaderboards")
    log.info("Before real work in this home, remove the invented claims: factpipe gc --snapshot demo")


@click.command()
@click.argument("kind", type=click.Choice(["notes", "claimreview", "averitec"]))
@click.option("--date", "day", type=click.DateTime(["%Y-%m-%d"]), help="Notes: the day. Default: the newest.")
@click.option("--url", help="Default: the address under [fetch].")
@home_option
def fetch(kind: str, day: datetime | None, url: str | None) -> None:
    """Download an archive into the inbox. A download that broke off is resumed."""
    from factpipe.config.file import load_config
    from factpipe.sources.fetch.archives import fetch_archive

    home = current_home()
    if day and kind != "notes":
        raise InputError(f"--date is for notes. There is only one {kind} file at a time.")
    if url and not url.startswith(("http://", "https://")):
        raise InputError(f'--url: "{url}" is not an http or https address.')
    url = url or getattr(load_config(home.config).fetch, f"{kind}_url")
    click.echo(fetch_archive(home, kind, url, day and day.date()))
