"""Stores what a local model computes."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, TypeVar

from factpipe.config import Model
from factpipe.models.messages import Entailment, Response
from factpipe.models.money.ledger import Account
from factpipe.models.providers import PROVIDERS, Answers, Kind
from factpipe.models.store import Store
from factpipe.models.vectors import packed

T = TypeVar("T")
Results = Iterator[dict[int, T]]
"""Results by position, a batch at a time."""

_TO_JSON: dict[Kind, Callable[[Any], dict[str, Any]]] = {
    "generate": Response.model_dump,
    "entail": Entailment._asdict,
    "embed": packed,
    "bertscore": lambda f1: {"f1": f1},
}


class LocalBackend:
    def __init__(self, name: str, settings: Model, home: Path, store: Store) -> None:
        self._provider = resolve_name(PROVIDERS["local"])(name, settings, home)
        self._model = settings.model
        self._store = store

    def identity(self) -> dict[str, Any]:
        return dict(self._provider.identity())

    def fingerprint(self) -> dict[str, Any]:
        return dict(self._provider.fingerprint())

    def answer(self, kind: Kind, inputs: Mapping[str, Any], account: Account) -> Answers:
        keys = list(inputs)
        for batch in getattr(self._provider, kind)(list(inputs.values())):
            answers = {keys[position]: _TO_JSON[kind](answer) for position, answer in batch.items()}
            with self._store.writing() as connection:
                self._store.put(connection, self._model, kind, answers)
            yield answers
