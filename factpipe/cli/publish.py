"""`report`, `submit` and `release`."""

from pathlib import Path

import click

from factpipe.cli.shell import home_option, open_snapshot, rescore, snapshot_option
from factpipe.schema.vocabulary import TRACKS, Track
from factpipe.util.errors import InputError


@click.command()
@snapshot_option
@click.option("--out", type=click.Path(path_type=Path, file_okay=False), metavar="DIR", help="Also copy it there.")
@home_option
def report(snapshot: str | None, out: Path | None) -> None:
    """Write a snapshot's site anew from what is stored. No model is called."""
    import shutil

    project, store = open_snapshot(snapshot)
    path = project.home.report(store.snapshot)
    out = out and out.expanduser().resolve()
    if out and (out / path.name).exists() and not (out / "static" / "explorer.js").exists():
        raise InputError(f"{out} holds an {path.name} that is not factpipe's. Name another folder.")
    rescore(project, store)
    if out and out != path.parent:
        path = Path(shutil.copytree(path.parent, out, dirs_exist_ok=True), path.name)
    click.echo(path)


@click.command()
@click.argument("predictions", type=click.Path(path_type=Path), required=False)
@snapshot_option
@click.option("--name", help="Default: the file's, or its system column.")
@click.option("--track", type=click.Choice(TRACKS), default="standard", show_default=True, help="What the system saw.")
@click.option("--withdraw", "withdrawn", metavar="NAME", help="Take a submitted system off the leaderboard.")
@home_option
def submit(
    predictions: Path | None, snapshot: str | None, name: str | None, track: Track, withdrawn: str | None
) -> None:
    """Put predictions that were made elsewhere on a snapshot's leaderboard, marked as self-reported."""
    from factpipe.cli.results import print_results
    from factpipe.stages import submissions

    if bool(predictions) == bool(withdrawn):
        raise InputError("Give either a file of predictions or --withdraw NAME.")
    project, store = open_snapshot(snapshot)
    if predictions:
        names = submissions.submit(project, store, predictions, name, track)
        click.echo(f"Submitted {', '.join(names)} to {store.snapshot}.")
    elif withdrawn:
        submissions.withdraw(project.home, store.snapshot, withdrawn)
        click.echo(f"Withdrew {withdrawn} from {store.snapshot}.")
    rescore(project, store)
    print_results(store, in_full=False)


@click.command()
@snapshot_option
@click.option("--out", type=click.Path(path_type=Path), metavar="DIR", help="Default: releases/SNAPSHOT in the home.")
@click.option("--license", "licence", metavar="ID", help="Such as cc-by-4.0. Default: none is stated.")
@click.option(
    "--with-extractive-claims", "extractive", is_flag=True, help="Give the text of claims that quote their source."
)
@click.option("--with-source-text", "source_text", is_flag=True, help="Give those, and the notes and evidence too.")
@click.option("--verify", "released", type=click.Path(path_type=Path), metavar="DIR", help="Check a release, offline.")
@home_option
def release(
    snapshot: str | None,
    out: Path | None,
    licence: str | None,
    extractive: bool,
    source_text: bool,
    released: Path | None,
) -> None:
    """Freeze a snapshot's benchmark, answers and site in one folder, or verify such a folder."""
    from factpipe.release.folder import cut_release
    from factpipe.release.verify import verify
    from factpipe.util.progress import log

    if released and any((snapshot, out, licence, extractive, source_text)):
        raise InputError("--verify takes the folder alone.")
    if not released:
        project, store = open_snapshot(snapshot)
        released = (out or project.home.root / "releases" / store.snapshot).expanduser().resolve()
        if released.exists() and (released.is_file() or any(released.iterdir())):
            raise InputError(f"{released} is there already, and a release is never changed. Name another with --out.")
        rescore(project, store, with_clusters=True)
        with project.home.working():
            cut_release(project, store, released, source_text=source_text, extractive=extractive, licence=licence)
        for notice in store.manifest().slices["leaderboards"].recipe.settings["notices"]:
            log.warning("%s", notice)
        click.echo(f"Released {store.snapshot}.")
    found = verify(released)
    click.echo(f"{released} verifies: {found.files:,} files, and {found.numbers:,} numbers computed again.")
    if not found.is_same_code:
        click.echo("Other code or libraries made it, so its site, card and typeset tables were checked by hash alone.")
    click.echo(f"The SHA-256 of its release.json, which stands for the whole: {found.seal}")
