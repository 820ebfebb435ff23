"""`calibrate` and `report`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from factpipe.cli.shell import current_home, home_option, open_snapshots

if TYPE_CHECKING:
    from factpipe.project import Project
    from factpipe.warehouse.store import SnapshotStore

snapshot_option = click.option("--snapshot", metavar="NAME", help="Default: the one that landed last.")


def _open(name: str | None) -> tuple["Project", "SnapshotStore"]:
    from factpipe.project import Project

    return Project.open(current_home()), open_snapshots([name] if name else [])[-1]


def _rescore(project: "Project", store: "SnapshotStore") -> Path:
    from factpipe.stages.plan import Scope
    from factpipe.stages.run import build_asset

    project.home.report(store.snapshot).unlink(missing_ok=True)
    build_asset(project, "leaderboards", Scope(store.snapshot))
    return project.home.report(store.snapshot)


@click.command()
@snapshot_option
@click.option("--out", type=click.Path(path_type=Path, file_okay=False), metavar="DIR", help="Also copy it there.")
@home_option
def report(snapshot: str | None, out: Path | None) -> None:
    """Write a snapshot's report anew from what is stored. No model is called."""
    import shutil

    path = _rescore(*_open(snapshot))
    if out and out.resolve() != path.parent:
        path = Path(shutil.copytree(path.parent, out, dirs_exist_ok=True), path.name)
    click.echo(path)


@click.group()
@home_option
def calibrate() -> None:
    """Set the contamination thresholds from a sample that people label."""


@calibrate.command("export")
@click.argument("sheet", type=click.Path(path_type=Path))
@snapshot_option
@home_option
def export_sheet(sheet: Path, snapshot: str | None) -> None:
    """Write a seeded fifth of the scored articles to SHEET, a .csv or .xlsx file."""
    from factpipe.publish.sheets import write_sheet
    from factpipe.stages.calibration import SHEET_COLUMNS, sample_rows

    project, store = _open(snapshot)
    write_sheet(sheet, SHEET_COLUMNS, rows := sample_rows(project, store))
    click.echo(f"Wrote {len(rows)} rows of {store.snapshot} to {sheet}.")
    click.echo("In each label column: does the model's evidence give the substance of the oracle's? Write yes or no.")


@calibrate.command("import")
@click.argument("sheet", type=click.Path(path_type=Path))
@snapshot_option
@home_option
def import_sheet(sheet: Path, snapshot: str | None) -> None:
    """Read the labels in SHEET, store the thresholds that fit them best, and rescore."""
    from factpipe.publish.cells import percent
    from factpipe.publish.terminal import print_table
    from factpipe.stages import calibration

    project, store = _open(snapshot)
    found = calibration.calibrate(project, store, sheet)
    first = next(iter(found.values()))
    kappa = "undefined" if first.kappa is None else f"{first.kappa:.2f}"
    click.echo(
        f"{first.labelled} rows, {first.raters} raters: they agree on {percent(first.agreement)}%, kappa {kappa}."
    )
    own = project.config.contamination.thresholds
    rows = [
        (m, c.threshold, percent(max(c.accuracies)), "no: factpipe.toml sets it" if m in own else "yes")
        for m, c in found.items()
    ]
    print_table(["metric", "threshold", "accuracy on the sample", "in use"], rows)
    click.echo(f"Report: {_rescore(project, store)}")
