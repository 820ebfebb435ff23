"""Sets aside a call's highest cost before it is made, and books its real cost after.

Every process of a home shares the ledger, so the budgets hold across all of them.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import Enum, auto
from functools import cached_property
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.sqlite import insert

from factpipe.errors import FactpipeError
from factpipe.models.messages import Response
from factpipe.models.money.owners import Owners
from factpipe.models.store import CALLS, RESPONSES, TOTALS, Store

NANO = 10**9
IN_FLIGHT, PAID, UNCONFIRMED = "in_flight", "paid", "unconfirmed"

_ADD = insert(TOTALS)
_ADD = _ADD.on_conflict_do_update(
    index_elements=["scope"], set_={"nanodollars": TOTALS.c.nanodollars + _ADD.excluded.nanodollars}
)
_TOTAL = sa.select(TOTALS.c.nanodollars).where(TOTALS.c.scope == sa.bindparam("scope"))
_TAKEN = sa.select(
    sa.exists().where(RESPONSES.c.key == sa.bindparam("key")),
    sa.exists().where(CALLS.c.open_key == sa.bindparam("key")),
)
_OPEN = CALLS.insert()
_IS_OPEN = (CALLS.c.id == sa.bindparam("call")) & (CALLS.c.status == IN_FLIGHT)
_CLOSE, _CANCEL = CALLS.update().where(_IS_OPEN), CALLS.delete().where(_IS_OPEN)
_OWNERS = sa.select(CALLS.c.owner).where(CALLS.c.status == IN_FLIGHT, CALLS.c.batch.is_(None)).distinct()


class BudgetError(FactpipeError):
    """The next call could take spending past a budget."""


@dataclass(frozen=True)
class Account:
    """What calls are booked under."""

    snapshot: str | None = None
    stage: str = "other"
    task: str = ""


@dataclass(frozen=True)
class Hold:
    call: int
    key: str
    snapshot: str | None
    day: str
    nanodollars: int | None


class Refusal(Enum):
    ANSWERED = auto()
    """Another process has stored the answer meanwhile."""
    ASKED = auto()
    """Another process is asking the same thing."""
    CROWDED = auto()
    """It may fit the budget once the calls in flight are booked at their real cost."""


def _nanodollars(usd: float | None) -> int | None:
    return None if usd is None else round(usd * NANO)


def _scopes(snapshot: str | None, day: str) -> dict[str, str]:
    """By the setting that caps each."""
    return ({"budget_usd": f"snapshot {snapshot}"} if snapshot else {}) | {"monthly_budget_usd": f"month {day[:7]}"}


class Ledger:
    def __init__(self, store: Store, budgets: Mapping[str, float | None]) -> None:
        self.store = store
        self._budgets = {key: usd for key, usd in budgets.items() if usd is not None}

    @cached_property
    def _owners(self) -> Owners:
        return Owners(self.store.path.parent / "tmp" / "owners")

    def hold(
        self, connection: sa.Connection, account: Account, model: str, key: str, usd: float | None, batch: str | None
    ) -> Hold | Refusal:
        answered, asked = connection.execute(_TAKEN, {"key": key}).one()
        if answered:
            return Refusal.ANSWERED
        if asked:
            self.write_off_the_dead(connection)
            return Refusal.ASKED
        day, amount = datetime.now(UTC).date().isoformat(), _nanodollars(usd)
        for setting, scope in _scopes(account.snapshot, day).items():
            if setting in self._budgets and amount:
                spent = connection.execute(_TOTAL, {"scope": scope}).scalar() or 0
                if spent + amount > round(self._budgets[setting] * NANO):
                    if self.write_off_the_dead(connection):
                        return Refusal.CROWDED
                    raise BudgetError(
                        f"{setting} = {self._budgets[setting]:g} is reached: ${spent / NANO:.4f} is spent for the "
                        f"{scope}, and the next call could cost ${amount / NANO:.4f}. Raise it to go on."
                    )
        row = {"open_key": key, "owner": self._owners.me, "batch": batch, "status": IN_FLIGHT, "nanodollars": amount}
        (call,) = connection.execute(
            _OPEN, {**row, **vars(account), "model": model, "day": day}
        ).inserted_primary_key or (0,)
        hold = Hold(call, key, account.snapshot, day, amount)
        self._add(connection, hold, amount or 0)
        return hold

    def settle(self, connection: sa.Connection, hold: Hold, response: Response | None) -> None:
        """With no response or no usage the provider may still have billed, so all that was set aside stays."""
        row: dict[str, Any] = {"call": hold.call, "open_key": None, "status": UNCONFIRMED}
        amount = hold.nanodollars
        if response:
            row |= {"served_model": response.served_model, "seconds": response.seconds}
        if response and response.usage:
            amount = _nanodollars(response.usd)
            row |= {"status": PAID, "nanodollars": amount, **dict(response.usage)}
        if connection.execute(_CLOSE, row).rowcount:
            self._add(connection, hold, (amount or 0) - (hold.nanodollars or 0))

    def cancel(self, connection: sa.Connection, hold: Hold) -> None:
        """For a call that the provider turned away, or never got."""
        if connection.execute(_CANCEL, {"call": hold.call}).rowcount:
            self._add(connection, hold, -(hold.nanodollars or 0))

    def write_off_the_dead(self, connection: sa.Connection) -> bool:
        """Books the calls of killed processes as unconfirmed. Returns whether any live call is in flight."""
        owners = set(connection.scalars(_OWNERS))
        dead = {owner for owner in owners if not self._owners.is_alive(owner)}
        if dead:
            lost = CALLS.c.owner.in_(dead) & (CALLS.c.status == IN_FLIGHT) & CALLS.c.batch.is_(None)
            connection.execute(CALLS.update().where(lost).values(status=UNCONFIRMED, open_key=None))
        return bool(owners - dead)

    def _add(self, connection: sa.Connection, hold: Hold, nanodollars: int) -> None:
        if nanodollars:
            scopes = _scopes(hold.snapshot, hold.day).values()
            connection.execute(_ADD, [{"scope": scope, "nanodollars": nanodollars} for scope in scopes])
