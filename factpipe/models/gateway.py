"""Every model call goes through here, and none is made twice."""

import base64
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from factpipe.config import Model
from factpipe.hashing import hash_value
from factpipe.home import Home
from factpipe.models.messages import Entailment, Request, Response
from factpipe.models.providers import Provider, Results, open_provider
from factpipe.models.store import ResponseStore, open_engine
from factpipe.progress import progress

Asked = TypeVar("Asked")
Answer = TypeVar("Answer")


class Gateway:
    """Models go by their names in the config. `task` labels the progress bar."""

    def __init__(self, home: Home, models: Mapping[str, Model]) -> None:
        self.models = models
        self.calls = Counter[str]()
        self.replayed = Counter[str]()
        self._home = home
        self._providers: dict[str, Provider] = {}

    @cached_property
    def _store(self) -> ResponseStore:
        return ResponseStore(open_engine(self._home.responses))

    def _provider(self, model: str) -> Provider:
        if model not in self._providers:
            self._providers[model] = open_provider(model, self.models[model], self._home.root)
        return self._providers[model]

    def fingerprint(self, model: str) -> dict[str, Any]:
        """For recipes: when it changes, the work that used this model is redone."""
        return self._provider(model).fingerprint()

    def generate(self, model: str, requests: Sequence[Request], task: str) -> list[Response]:
        """A call that fails gives a response with the outcome `error`, which is not stored."""
        asked = [request.model_dump(mode="json", exclude_defaults=True) for request in requests]
        stored = self._ask(
            model, "generate", requests, asked, self._provider(model).generate, Response.model_dump, task
        )
        return [Response.model_validate(response) for response in stored]

    def entail(self, model: str, pairs: Sequence[tuple[str, str]], task: str) -> list[Entailment]:
        """Each pair is a premise and a hypothesis."""
        stored = self._ask(model, "entail", pairs, pairs, self._provider(model).entail, Entailment._asdict, task)
        return [Entailment(**probabilities) for probabilities in stored]

    def embed(self, model: str, texts: Sequence[str], task: str) -> NDArray[np.float32]:
        """A row of unit length per text."""
        texts = [(self.models[model].embedding_prompt or "") + text for text in texts]
        stored = self._ask(model, "embed", texts, texts, self._provider(model).embed, _packed, task)
        if not stored:
            return np.empty((0, 0), np.float32)
        vectors = np.stack([np.frombuffer(base64.b64decode(row["float32"]), "<f4") for row in stored])
        return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12))

    def _ask(
        self,
        model: str,
        kind: str,
        inputs: Sequence[Asked],
        as_json: Sequence[object],
        call: Callable[[Sequence[Asked]], Results[Answer]],
        to_json: Callable[[Answer], dict[str, Any]],
        task: str,
    ) -> list[dict[str, Any]]:
        if not inputs:
            return []
        identity = self._provider(model).identity()
        keys = [hash_value([kind, identity, asked]) for asked in as_json]
        known = self._store.get(set(keys))
        missing = {key: asked for key, asked in zip(keys, inputs, strict=True) if key not in known}
        self.replayed[model] += len(known)
        if missing:
            missing_keys = list(missing)
            with progress(task, len(missing)) as advance:
                for arrived in call(list(missing.values())):
                    answers = {missing_keys[position]: to_json(answer) for position, answer in arrived.items()}
                    sound = {key: answer for key, answer in answers.items() if answer.get("outcome") != "error"}
                    self._store.put(self.models[model].model, kind, sound)
                    known |= answers
                    self.calls[model] += len(answers)
                    advance(len(answers))
        return [known[key] for key in keys]


def _packed(vector: Sequence[float]) -> dict[str, Any]:
    return {"float32": base64.b64encode(np.asarray(vector, "<f4").tobytes()).decode()}
