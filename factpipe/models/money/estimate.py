"""A gateway that calls nothing, and notes what the calls that are not stored yet would cost."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from factpipe.config import Config
from factpipe.home import Home
from factpipe.models.gateway import Gateway
from factpipe.models.local.weights import is_on_disk
from factpipe.models.messages import NOT_ASKED, Request, Response, Usage
from factpipe.models.money.ledger import PAID, Account
from factpipe.models.money.prices import Prices, most_usage
from factpipe.models.providers import Answers, Kind
from factpipe.models.store import CALLS
from factpipe.util.text.words import BYTES_PER_TOKEN

_VERDICT_TOKENS, _JSON_TOKENS, _PROSE_TOKENS, _THINKING_TOKENS = 10, 120, 600, 1_500
_SEARCHES, _TOKENS_PER_SEARCH = 2, 8_000
_ENOUGH_HISTORY = 10


class NotAskedError(Exception):
    """The work cannot go on without an answer that a dry run does not fetch."""


@dataclass
class Estimate:
    """One task of one model. Dollars are None where the price is unknown."""

    cached: int = 0
    calls: int = 0
    usage: Usage = field(default_factory=Usage)
    usd: float | None = 0
    most_usd: float | None = 0
    projected: bool = False
    """Whether it rests on answers that do not exist yet."""


class EstimatingGateway(Gateway):
    def __init__(self, home: Home, config: Config) -> None:
        super().__init__(home, config)
        self.estimates: dict[tuple[str, str, str], Estimate] = {}
        """By stage, task and model."""
        self.projecting = False

    def estimate(self, task: str, model: str) -> Estimate:
        return self.estimates.setdefault((self.account.stage, task, model), Estimate())

    def count(self, task: str, service: str, calls: int, usd_each: float | None) -> None:
        """Calls to something that is not a model. All that follows them is projected."""
        estimate = self.estimate(task, service)
        estimate.calls += calls
        estimate.usd = estimate.most_usd = _plus(estimate.usd, usd_each and usd_each * calls)
        estimate.projected |= self.projecting
        self.projecting = True

    def skips_call(self, task: str, service: str) -> bool:
        self.count(task, service, 1, None)
        return True

    def pays_as_it_goes(self, model: str) -> bool:
        return False

    def assumes(self, response: Response) -> bool:
        self.projecting |= response.text == NOT_ASKED
        return response.text == NOT_ASKED

    def _identity(self, model: str) -> dict[str, Any]:
        settings = self.models[model]
        # A model that is not on disk has answered nothing here, and is not worth a download.
        if settings.is_hosted or is_on_disk(model, settings, self.home.root):
            return super()._identity(model)
        return self.fingerprint(model)

    def _count_replayed(self, model: str, task: str, count: int) -> None:
        self.estimate(task, model).cached += count

    def _answer(self, model: str, kind: Kind, inputs: Mapping[str, Any], account: Account) -> Answers:
        settings, estimate = self.models[model], self.estimate(account.task, model)
        prices, history = Prices(settings), self._history(model, account.task)
        batch = settings.batch and kind == "generate"
        for asked in inputs.values():
            likely, most = (_likely(asked, history), most_usage(asked)) if kind == "generate" else _read_only(asked)
            estimate.usage += likely
            if settings.is_hosted:
                estimate.usd = _plus(estimate.usd, prices.usd(likely, batch))
                estimate.most_usd = _plus(estimate.most_usd, prices.usd(most, batch))
        estimate.calls += (
            -(-len(inputs) // settings.batch_size) if settings.is_hosted and kind == "embed" else len(inputs)
        )
        estimate.projected |= self.projecting
        if kind == "bertscore":
            yield {key: {"f1": 0.0} for key in inputs}
            return
        if kind != "generate":
            raise NotAskedError
        yield dict.fromkeys(inputs, Response(text=NOT_ASKED, outcome="error").model_dump())

    def _history(self, model: str, task: str) -> Usage | None:
        """The mean of this home's earlier calls for the task, which beats any rule of thumb."""
        means = (sa.func.avg(CALLS.c[name]) for name in ("input_tokens", "output_tokens", "searches"))
        query = sa.select(sa.func.count(), *means).filter_by(model=model, task=task, status=PAID)
        with self.store.reading() as connection:
            count, read, written, searches = connection.execute(query).one()
        if count < _ENOUGH_HISTORY:
            return None
        return Usage(input_tokens=round(read), output_tokens=round(written), searches=round(searches))


def _plus(total: float | None, more: float | None) -> float | None:
    return None if total is None or more is None else total + more


def _tokens(*texts: str) -> int:
    return round(sum(len(text.encode()) for text in texts) / BYTES_PER_TOKEN)


def _read_only(asked: str | tuple[str, str]) -> tuple[Usage, Usage]:
    text = "".join(asked)
    return Usage(input_tokens=_tokens(text)), Usage(input_tokens=len(text.encode()))


def _likely(request: Request, history: Usage | None) -> Usage:
    if history and request.search:
        return history
    searches = min(_SEARCHES, request.search.max_searches) if request.search else 0
    written = _VERDICT_TOKENS if request.choices else _JSON_TOKENS if request.json_schema else _PROSE_TOKENS
    written = history.output_tokens if history else written + _THINKING_TOKENS * request.thinks
    read = _tokens(request.system, *(message.text for message in request.messages)) + searches * _TOKENS_PER_SEARCH
    return Usage(input_tokens=read, output_tokens=min(written, request.max_tokens), searches=searches)
