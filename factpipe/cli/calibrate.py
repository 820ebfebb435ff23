"""`calibrate`."""

from pathlib import Path

import click

from factpipe.cli.shell import current_home, home_option, home_paths, snapshot_option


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
    count = current_home().export_calibration(sheet, snapshot=snapshot)
    click.echo(f"Wrote {count} rows of {current_home().results(snapshot).snapshot} to {sheet}.")
    click.echo("In each label column: does the model's evidence give the substance of the oracle's? Write yes or no.")


@calibrate.command("import")
@click.argument("sheet", type=click.Path(path_type=Path))
@snapshot_option
@home_option
def import_sheet(sheet: Path, snapshot: str | None) -> None:
    """Read the labels in SHEET, store the thresholds that fit them best, and rescore."""
    from factpipe.cli.terminal import print_table
    from factpipe.config.file import load_config
    from factpipe.site.cells import percent

    found = current_home().import_calibration(sheet, snapshot=snapshot)
    first = next(iter(found.values()))
    kappa = "undefined" if first.kappa is None else f"{first.kappa:.2f}"
    click.echo(
        f"{first.labelled} rows, {first.raters} raters: they agree on {percent(first.agreement)}%, kappa {kappa}."
    )
    own = load_config(home_paths().config).contamination.thresholds
    rows = [
        (m, c.threshold, percent(max(c.accuracies)), "no: factpipe.toml sets it" if m in own else "yes")
        for m, c in found.items()
    ]
    print_table(["metric", "threshold", "accuracy on the sample", "in use"], rows)
    click.echo(f"Report: {current_home().results(snapshot).report}")
