"""`status`, `backfill` and `gc`."""

import click

from factpipe.cli.shell import current_home, home_option, open_snapshots
from factpipe.schema.vocabulary import DOMAINS


@click.command()
@home_option
def status() -> None:
    """Show which slices are done, stale or failed, and what they cost."""
    from factpipe.cli.costs import total
    from factpipe.cli.terminal import print_table
    from factpipe.models.money.spend import of_this_month, read_spend
    from factpipe.project import Project
    from factpipe.stages.freshness import freshness
    from factpipe.stages.setbacks import setbacks
    from factpipe.stages.status import SliceStatus, snapshot_status
    from factpipe.util.text.markup import printable
    from factpipe.warehouse.store import SnapshotStore, stored_snapshots

    def cell(found: SliceStatus) -> str:
        count = "" if found.test_claims is None else f" ({found.test_claims})"
        return "-" if found.state == "missing" else found.state + count

    def spent(**where: str) -> str:
        return total(row["usd"] for row in spend if all((row[key] or "") == value for key, value in where.items()))

    def capped(budget: float | None) -> str:
        return "" if budget is None else f" of {total([budget])}"

    project = Project.open(current_home())
    home, config = project.home, project.config
    stores, spend = stored_snapshots(home), read_spend(home)
    click.echo(f"Home: {home.root}{'' if home.root.exists() else ', which does not exist yet'}")
    this_month = total(row["usd"] for row in of_this_month(spend))
    click.echo(f"Spent this month: {this_month}{capped(config.monthly_budget_usd)}")
    for store in stores:
        found, name = snapshot_status(project, store), store.snapshot
        states = f"candidates {found.candidates}, leaderboards {found.leaderboards}"
        states = f"a sample of {found.limit} per language, {states}" if found.limit else states
        click.echo(f"\n{name}: {states}, spent {spent(snapshot=name)}{capped(config.budget_usd)}")
        if found.slices:
            rows = [
                (language, *map(cell, domains.values()), spent(snapshot=name, language=language))
                for language, domains in found.slices.items()
            ]
            print_table(["language", *DOMAINS, "spent"], rows, caption="In brackets: test claims.")
        for setback in setbacks(store):
            click.echo(printable(f"{setback.language or name} failed at {setback.asset}: {setback.cause}"))
    for feed in freshness(home, config.refresh.stale_after_days).values():
        click.echo(f"\n{feed}")
    if waiting := sorted(home.drops().keys() - {store.snapshot for store in stores}):
        click.echo(f"\nIn the inbox, not run yet: {', '.join(waiting)}")
        for setback in (setback for name in waiting for setback in setbacks(SnapshotStore(home, name))):
            click.echo(printable(setback.cause))
    elif not stores:
        click.echo("No snapshot yet. Try `factpipe demo` or `factpipe run INPUT`.")


@click.command()
@click.option("--language", metavar="L", required=True)
@click.option("--domain", metavar="D", help="Default: those in factpipe.toml.")
@click.option("--snapshot", "snapshots", metavar="NAME", multiple=True, help="Default: all.")
@click.option("--system", "systems", metavar="S", multiple=True, help="Default: those in factpipe.toml.")
@click.option("--dry-run", is_flag=True, help="Show the calls, tokens and dollars that it would take, and stop.")
@home_option
def backfill(
    language: str, domain: str | None, snapshots: tuple[str, ...], systems: tuple[str, ...], dry_run: bool
) -> None:
    """Build or mend one language and domain in stored snapshots, and rank again."""
    from factpipe.cli.pipeline import estimate_pipeline, run_pipeline
    from factpipe.config import checked_domain, checked_language
    from factpipe.stages.plan import Scope
    from factpipe.util.errors import FactpipeError

    language, domains = checked_language(language), [checked_domain(domain)] if domain else []
    problems = []
    for store in open_snapshots(snapshots):
        scope = Scope(store.snapshot, None, domains, systems)
        try:
            if not dry_run:
                store.forget_damaged(
                    lambda key: key.language == language and key.domain in (None, *(domains or DOMAINS))
                )
            (estimate_pipeline if dry_run else run_pipeline)(store.home, scope, [language], "leaderboards")
        except FactpipeError as error:
            if error.stops_every_language:
                raise
            problems.append(f"{store.snapshot}: {error}")
    if problems:
        raise FactpipeError("\n".join(problems))


@click.command()
@click.option(
    "--keep", type=click.IntRange(min=1), metavar="N", help="Also delete all but each feed's newest N snapshots."
)
@click.option("--snapshot", "snapshots", metavar="NAME", multiple=True, help="Also delete this snapshot.")
@click.option("--archives", is_flag=True, help="With a snapshot, delete its archive from the inbox too.")
@click.option("--dry-run", is_flag=True, help="Only say what would go.")
@home_option
def gc(keep: int | None, snapshots: tuple[str, ...], archives: bool, dry_run: bool) -> None:
    """Free the files that nothing refers to. Stored responses always stay."""
    from factpipe.operations.gc import beyond_the_newest, collect

    home = current_home()
    named = [store.snapshot for store in open_snapshots(snapshots)] if snapshots else []
    old = list(dict.fromkeys([*named, *(beyond_the_newest(home, keep) if keep else [])]))
    freed = collect(home, old, archives, dry_run)
    for name in old:
        click.echo(f"{'Would delete' if dry_run else 'Deleted'} the snapshot {name}.")
    click.echo(f"{'Would free' if dry_run else 'Freed'} {sum(freed.values()) / 1e6:,.1f} MB in {len(freed)} places.")
