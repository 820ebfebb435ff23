"""`audit`."""

from pathlib import Path

import click

from factpipe.cli.shell import current_home, home_option, snapshot_option


@click.group()
@home_option
def audit() -> None:
    """Have people check a sample of the test claims, and score with their corrections."""


@audit.command("export")
@click.argument("sheet", type=click.Path(path_type=Path))
@snapshot_option
@click.option("--per-language", type=click.IntRange(min=1), default=100, show_default=True, metavar="N")
@home_option
def export_sheet(sheet: Path, snapshot: str | None, per_language: int) -> None:
    """Write a blinded, stratified sample to SHEET, a .csv or .xlsx file."""
    from factpipe.warehouse.slices import RAW, ArchiveFacts

    rows, store = (
        current_home().export_audit(sheet, snapshot=snapshot, per_language=per_language),
        current_home().results(snapshot).store,
    )
    labels = ", ".join(ArchiveFacts.of(store.manifest().slices[str(RAW)]).labels)
    click.echo(f"Wrote {len(rows)} claims of {store.snapshot} to {sheet}. Each rater takes the columns of one number:")
    click.echo(f"  label: what the evidence makes of the claim: {labels}, or remove")
    click.echo("  standalone: yes if the claim can be understood with nothing beside it, else no")
    click.echo("  explanation_ok: yes if the explanation follows from the evidence and settles the claim, else no")
    if "attributes" in rows.columns:
        click.echo("  attributes_ok: yes if the domain and the risk fit the claim, else no")
    click.echo("Where raters differ, label_final settles it.")


@audit.command("import")
@click.argument("sheets", type=click.Path(path_type=Path), nargs=-1, required=True)
@snapshot_option
@click.option(
    "--by", default="an audit", show_default=True, help="Who judged. It is shown beside each corrected label."
)
@home_option
def import_sheets(sheets: tuple[Path, ...], snapshot: str | None, by: str) -> None:
    """Read the judgements in SHEETS, and rescore. No model is called."""
    from factpipe.cli.terminal import print_table
    from factpipe.schema.tables import AUDIT, CORRECTIONS
    from factpipe.site.cells import decimal, estimate, percent

    results = current_home().import_audit(*sheets, snapshot=snapshot, by=by)
    rows = [
        (
            *(a.language, a.n, a.undecided),
            estimate(a, "error_rate"),
            *(percent(a.agreement), decimal(a.kappa), percent(a.standalone), percent(a.explanation_holds)),
        )
        for a in results.store.read(AUDIT, *results.entries)
    ]
    columns = [
        "language",
        "decided",
        "undecided",
        "label errors [95%]",
        "agreement",
        "kappa",
        "standalone",
        "explained",
    ]
    print_table(columns, rows, "Audit, in percent")
    kept = [correction.label is not None for correction in results.store.read(CORRECTIONS, *results.entries)]
    click.echo(f"{sum(kept)} labels are corrected, and {kept.count(False)} claims removed.\nReport: {results.report}")
