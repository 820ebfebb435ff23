"""Tells what a run cost, or whether it would fit the budgets."""

from collections import Counter

from factpipe.models.money.spend import of_this_month, read_spend
from factpipe.project import Project
from factpipe.site.cells import dollars
from factpipe.util.progress import log


def log_cost(project: Project, snapshot: str, by_provider: Counter[str]) -> None:
    hosted = by_provider.total() - by_provider["local"]
    log.info("%s model calls%s.", f"{by_provider.total():,}", f", {hosted:,} of them to hosted models" * bool(hosted))
    log_spend(project, snapshot)


def log_spend(project: Project, snapshot: str, likely: float = 0) -> None:
    """`likely` is what a dry run expects the run to add."""
    spend = read_spend(project.home)
    rows = [row for row in spend if row["snapshot"] == snapshot]
    capped = {"budget_usd": rows, "monthly_budget_usd": of_this_month(spend)}
    spent = {name: sum(row["usd"] or 0 for row in own) for name, own in capped.items()}
    budget, unpriced = project.config.budget_usd, sum(row["calls"] for row in rows if row["usd"] is None)
    if rows or budget is not None:
        so_far = dollars(spent["budget_usd"]) + ("" if budget is None else f" of {dollars(budget)}")
        unknown = f", and {unpriced:,} calls of unknown price" * bool(unpriced)
        log.info("Spent on %s so far: %s%s.", snapshot, so_far, unknown)
    left = [(max(0, cap - spent[name]), name) for name, cap in project.config.budgets.items() if cap is not None]
    if left and likely:
        room, name = min(left)
        verdict = "fits" if likely <= room else "is more than"
        log.info("The likely cost %s the %s left of %s. A run stops at the cap.", verdict, dollars(room), name)
