"""One hosted model: its calls go out live or in batches."""

from collections.abc import Mapping
from functools import cached_property
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from factpipe.config import Model
from factpipe.models.hosted import endpoint
from factpipe.models.money.ledger import Account, Ledger
from factpipe.models.money.prices import Prices
from factpipe.models.providers import PROVIDERS, Answers, Kind
from factpipe.util.hashing import hash_value

if TYPE_CHECKING:
    from factpipe.models.hosted.pacing import ConcurrencyLimiter
    from factpipe.models.hosted.wire import Wire


class HostedBackend:
    def __init__(self, name: str, settings: Model, ledger: Ledger) -> None:
        self._name, self._settings, self._ledger = name, settings, ledger

    def identity(self) -> dict[str, Any]:
        return endpoint.identity(self._settings)

    def fingerprint(self) -> dict[str, Any]:
        prompt = self._settings.embedding_prompt
        return self.identity() | ({"embedding_prompt": prompt} if prompt else {})

    @cached_property
    def _wire(self) -> "Wire":
        wire: Wire = resolve_name(PROVIDERS[self._settings.provider])(self._name, self._settings)
        return wire

    @cached_property
    def _limiter(self) -> "ConcurrencyLimiter":
        from factpipe.models.hosted.pacing import ConcurrencyLimiter

        return ConcurrencyLimiter(self._settings.concurrency)

    def answer(self, kind: Kind, inputs: Mapping[str, Any], account: Account) -> Answers:
        from factpipe.models.hosted.batch_api import BatchWire
        from factpipe.models.hosted.batches import BatchRunner, open_batches
        from factpipe.models.hosted.live import LiveCaller
        from factpipe.models.hosted.workers import as_they_finish

        settings, keys = self._settings, list(inputs)
        caller = LiveCaller(self._wire, self._ledger, Prices(settings), self._limiter, account)
        if kind == "embed":
            size = settings.batch_size
            groups = [{key: inputs[key] for key in keys[start : start + size]} for start in range(0, len(keys), size)]
            yield from as_they_finish(caller.embed, groups, self._limiter.ceiling, caller.stop)
            return

        identity, left = hash_value(self.identity()), dict(inputs)
        # A batch that is under way is paid for, so it is awaited even if batching has been switched off since.
        if isinstance(self._wire, BatchWire) and (settings.batch or open_batches(self._ledger.store, identity)):
            for answers in BatchRunner(self._wire, caller, identity).run(inputs, submit=settings.batch):
                left = {key: request for key, request in left.items() if key not in answers}
                yield answers
        yield from as_they_finish(
            lambda key: caller.generate(key, left[key]), list(left), self._limiter.ceiling, caller.stop
        )
