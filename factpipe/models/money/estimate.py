"""How many tokens a call will take, before it is made."""

import sqlalchemy as sa

from factpipe.models.messages import Request, Usage
from factpipe.models.money.ledger import PAID
from factpipe.models.money.prices import most_usage
from factpipe.models.store import CALLS, Store
from factpipe.util.text.words import BYTES_PER_TOKEN

_VERDICT_TOKENS, _JSON_TOKENS, _PROSE_TOKENS, _THINKING_TOKENS = 10, 120, 600, 1_500
_SEARCHES, _TOKENS_PER_SEARCH = 2, 8_000
_ENOUGH_HISTORY = 10


def likely_and_most(asked: Request | str | tuple[str, str], history: Usage | None) -> tuple[Usage, Usage]:
    """Return the tokens that a call will probably take, and the most that it can."""
    if isinstance(asked, Request):
        return _likely(asked, history), most_usage(asked)
    text = "".join(asked)
    return Usage(input_tokens=_tokens(text)), Usage(input_tokens=len(text.encode()))


def mean_usage(store: Store, model: str, task: str) -> Usage | None:
    """Return the mean of this home's earlier calls for the task, which beats any rule of thumb."""
    means = (sa.func.avg(CALLS.c[name]) for name in ("input_tokens", "output_tokens", "searches"))
    query = sa.select(sa.func.count(), *means).filter_by(model=model, task=task, status=PAID)
    with store.reading() as connection:
        count, read, written, searches = connection.execute(query).one()
    if count < _ENOUGH_HISTORY:
        return None
    return Usage(input_tokens=round(read), output_tokens=round(written), searches=round(searches))


def _tokens(*texts: str) -> int:
    return round(sum(len(text.encode()) for text in texts) / BYTES_PER_TOKEN)


def _likely(request: Request, history: Usage | None) -> Usage:
    if history and request.search:
        return history
    searches = min(_SEARCHES, request.search.max_searches) if request.search else 0
    written = _VERDICT_TOKENS if request.choices else _JSON_TOKENS if request.json_schema else _PROSE_TOKENS
    written = history.output_tokens if history else written + _THINKING_TOKENS * request.thinks
    read = _tokens(request.system, *(message.text for message in request.messages)) + searches * _TOKENS_PER_SEARCH
    return Usage(input_tokens=read, output_tokens=min(written, request.max_tokens), searches=searches)
