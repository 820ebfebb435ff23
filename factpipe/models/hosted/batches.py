"""Paid calls through a provider's batch API. A batch is on record before it is sent, so none is sent twice."""

import json
import time
import uuid
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

import sqlalchemy as sa
from filelock import FileLock

from factpipe.models.hosted.batch_api import BatchProvider
from factpipe.models.hosted.faults import NotFoundError, PolicyError
from factpipe.models.hosted.live import LiveCaller, StoredAnswers, failed
from factpipe.models.hosted.provider import Json
from factpipe.models.messages import Request, Response
from factpipe.models.money.ledger import IN_FLIGHT, BudgetError, NoReservation, Reservation
from factpipe.models.money.prices import most_usage
from factpipe.models.providers import Answers
from factpipe.models.store import BATCHES, CALLS, Store
from factpipe.util.errors import FactpipeError
from factpipe.util.http import CallError, retrying
from factpipe.util.progress import log

T = TypeVar("T")
_TRIES = 3
_ENVELOPE_BYTES = 200
_FIRST_POLL, _SLOWEST_POLL = 0.2, 60.0


def open_batches(store: Store, identity: str) -> list[sa.Row[Any]]:
    with store.reading() as connection:
        return list(connection.execute(sa.select(BATCHES).where(BATCHES.c.identity == identity, ~BATCHES.c.ended)))


@dataclass
class BatchRunner:
    provider: BatchProvider
    caller: LiveCaller
    identity: str
    pending: dict[str, Request]
    """The requests by key. Each is removed once it is answered."""
    tries: Counter[str] = field(default_factory=Counter)
    fitting_size: int | None = None
    """Set once the provider has said that too much is queued."""

    @property
    def _most_queued(self) -> int | None:
        """With a number, batches of that size go one at a time."""
        return self.fitting_size or self.provider.settings.batch_requests

    @property
    def _store(self) -> Store:
        return self.caller.ledger.store

    def run(self, submit: bool) -> Answers:
        """Yield the answers as batches end. Without `submit`, only wait for the batches that are under way."""
        pause = _FIRST_POLL
        while self.pending:
            # One process at a time, so that an unconfirmed batch is never one that is still being sent.
            with FileLock(self._store.path.with_name(f".batches-{self.identity[:16]}.lock")):
                answers, under_way = self._collect()
                answers |= self._store.get(self.pending.keys() - answers.keys())
                if submit and not (self._most_queued and under_way):
                    unsent = [key for key in self.pending if key not in answers and key not in under_way]
                    answers |= self._submit(unsent, may_wait=bool(under_way))
            if answers := {key: answer for key, answer in answers.items() if self.pending.pop(key, None)}:
                pause = _FIRST_POLL
                yield answers
            if not submit and not under_way & self.pending.keys():
                return
            if self.pending:
                time.sleep(pause)
                pause = min(_SLOWEST_POLL, pause * 1.5)

    def _with_retries(self, ask: Callable[..., T], *arguments: object) -> T:
        try:
            return retrying(self.provider.settings.retries)(self.provider.sdk_errors_as_faults()(ask), *arguments)
        except CallError as error:
            raise FactpipeError(
                f'The batch API of "{self.provider.name}" failed: {error}. The next run picks up its batches.'
            ) from None

    def _holds(self, token: str) -> list[Reservation]:
        columns = (CALLS.c[name] for name in ("id", "open_key", "snapshot", "day", "nanodollars"))
        with self._store.reading() as connection:
            rows = connection.execute(sa.select(*columns).where(CALLS.c.batch == token, CALLS.c.status == IN_FLIGHT))
            return [Reservation(*row) for row in rows]

    def _find(self, token: str, size: int, started: float) -> str | None:
        with self._store.reading() as connection:
            known = set(connection.scalars(sa.select(BATCHES.c.provider_id)))
        return self.provider.find(token, size, started, known)

    def _update(self, connection: sa.Connection, token: str, **values: object) -> None:
        connection.execute(BATCHES.update().where(BATCHES.c.token == token).values(**values))

    def _give_up(self, token: str, *, billed: bool) -> None:
        holds = self._holds(token)
        with self._store.writing() as connection:
            for hold in holds:
                self.caller.ledger.give_up(connection, hold, billed=billed)
            self._update(connection, token, ended=True)

    def _collect(self) -> tuple[StoredAnswers, set[str]]:
        """Return the answers of the batches that have ended, and the keys in those that have not."""
        answers, under_way = StoredAnswers(), set[str]()
        for batch in open_batches(self._store, self.identity):
            batch_id = batch.provider_id or self._with_retries(self._find, batch.token, batch.size, batch.started)
            if not batch_id:
                self._give_up(batch.token, billed=False)
                continue
            if not batch.provider_id:
                with self._store.writing() as connection:
                    self._update(connection, batch.token, provider_id=batch_id)
            try:
                if not self._with_retries(self.provider.has_ended, batch_id):
                    under_way |= {hold.key for hold in self._holds(batch.token)}
                    continue
                results = self._with_retries(lambda ended: dict(self.provider.results(ended)), batch_id)
            except NotFoundError:
                log.warning("The provider no longer has the batch %s, so its calls are made again.", batch_id)
                self._give_up(batch.token, billed=True)
            else:
                answers |= self._book(batch, results)
        return answers, under_way

    def _book(self, batch: sa.Row[Any], results: Mapping[str, Json | CallError]) -> StoredAnswers:
        """Book and store an ended batch, and return its answers. An item that is to be sent again has none."""
        ledger, answers = self.caller.ledger, StoredAnswers()
        paused: dict[str, tuple[Json, Response]] = {}
        holds, left_out = self._holds(batch.token), results.get("", CallError("the batch expired", retry=True))
        if "token_limit_exceeded" in str(left_out) and batch.size > 1:
            self.fitting_size = min(batch.size // 2, self._most_queued or batch.size)
            log.info("The provider's queue is full. Batches of %d calls now go one at a time.", self.fitting_size)
            self._give_up(batch.token, billed=False)
            return {}
        bodies = {hold.key: self.provider.body(self.pending[hold.key]) for hold in holds if hold.key in self.pending}
        with self._store.writing() as connection:
            for hold in holds:
                reply = results.get(hold.key, left_out)
                try:
                    if isinstance(reply, CallError):
                        raise reply.with_traceback(None)
                    response = self.caller.priced(self.provider.read(reply), time.time() - batch.started, batch=True)
                except CallError as error:
                    ledger.give_up(connection, hold, billed=error.billed)
                    self.tries[hold.key] += 1
                    if isinstance(error, PolicyError):
                        answers[hold.key] = Response(text=str(error), outcome="refused", usd=0).model_dump()
                    elif not error.retry or self.tries[hold.key] >= _TRIES:
                        answers[hold.key] = failed(error)
                    continue
                ledger.settle(connection, hold, response)
                if following := self.provider.continuation(bodies.get(hold.key, {"messages": []}), reply):
                    paused[hold.key] = following, response
                else:
                    answers[hold.key] = response.model_dump()
            self._store.put(connection, self.provider.settings.model, "generate", answers)
            self._update(connection, batch.token, ended=True)
        for key in paused.keys() & self.pending.keys():
            answers |= self.caller.generate(key, self.pending[key], paused[key])
        return answers

    def _submit(self, remaining: list[str], may_wait: bool) -> StoredAnswers:
        """Send as much as the budget holds at its highest cost. The rest waits for that to be booked, or else fails."""
        while remaining:
            token, bodies, error = self._hold_one_batch(remaining)
            if bodies:
                self._send(token, bodies)
                may_wait = True
            elif error and not may_wait:
                return dict.fromkeys(remaining, failed(error))
            if error or not bodies or self._most_queued:
                break
            remaining = [key for key in remaining if key not in bodies]
        return {}

    def _hold_one_batch(self, keys: list[str]) -> tuple[str, dict[str, Json], BudgetError | None]:
        token, size, error = uuid.uuid4().hex, 0, None
        bodies: dict[str, Json] = {}
        with self._store.writing() as connection:
            for key in keys:
                body = self.provider.body(self.pending[key])
                size += len(json.dumps(body)) + _ENVELOPE_BYTES
                if bodies and (
                    len(bodies) in (self.provider.max_batch_requests, self._most_queued)
                    or size > self.provider.max_batch_bytes
                ):
                    break
                usd = self.caller.prices.usd(most_usage(self.pending[key]), batch=True)
                try:
                    hold = self.caller.ledger.hold(connection, self.caller.account, self.provider.name, key, usd, token)
                except BudgetError as reached:
                    error = reached
                    break
                if hold is NoReservation.CROWDED:
                    break
                if isinstance(hold, Reservation):
                    bodies[key] = body
            if bodies:
                row = {"token": token, "identity": self.identity, "size": len(bodies), "started": time.time()}
                connection.execute(BATCHES.insert().values(**row, ended=False))
        return token, bodies, error

    def _send(self, token: str, bodies: dict[str, Json]) -> None:
        started, tried = time.time(), False

        def send_once() -> str:
            # A reply that was lost may have been a yes.
            nonlocal tried
            found, tried = tried and self._find(token, len(bodies), started), True
            return found or self.provider.submit(token, bodies)

        batch_id = self._with_retries(send_once)
        with self._store.writing() as connection:
            self._update(connection, token, provider_id=batch_id)
        log.info("Sent the batch %s of %d calls. It is safe to stop: the next run picks it up.", batch_id, len(bodies))
