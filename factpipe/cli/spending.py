"""Tells what a run cost, or whether it would fit the budgets."""

from collections import Counter
from datetime import UTC, datetime

from factpipe.models.money.spend import read_spend
from factpipe.progress import log
from factpipe.project import Project
from factpipe.publish.cells import dollars


def log_cost(project: Project, snapshot: str, by_provider: Counter[str]) -> None:
    hosted = by_provider.total() - by_provider["local"]
    log.info("%s model calls%s.", f"{by_provider.total():,}", f", {hosted:,} of them to hosted models" * bool(hosted))
    log_spend(project, snapshot)


def log_spend(project: Project, snapshot: str) -> None:
    rows = [row for row in read_spend(project.home) if row["snapshot"] == snapshot]
    budget, unpriced = project.config.budget_usd, sum(row["calls"] for row in rows if row["usd"] is None)
    if rows or budget is not None:
        spent = dollars(sum(row["usd"] or 0 for row in rows)) + ("" if budget is None else f" of {dollars(budget)}")
        unknown = f", and {unpriced:,} calls of unknown price" * bool(unpriced)
        log.info("Spent on %s so far: %s%s.", snapshot, spent, unknown)


def log_fit(project: Project, snapshot: str, likely: float) -> None:
    rows, month = read_spend(project.home), f"{datetime.now(UTC):%Y-%m}"
    spent = {
        "budget_usd": sum(row["usd"] or 0 for row in rows if row["snapshot"] == snapshot),
        "monthly_budget_usd": sum(row["usd"] or 0 for row in rows if row["day"].startswith(month)),
    }
    left = [(max(0, cap - spent[name]), name) for name, cap in project.config.budgets.items() if cap is not None]
    if left and likely:
        room, name = min(left)
        verdict = "fits" if likely <= room else "is more than"
        log.info("The likely cost %s the %s left of %s. A run stops at the cap.", verdict, dollars(room), name)
