"""Every model call goes through here, and none is made twice."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from factpipe.config import Config
from factpipe.home import Home
from factpipe.models.hosted.backend import HostedBackend
from factpipe.models.local.backend import LocalBackend
from factpipe.models.messages import Entailment, Request, Response
from factpipe.models.money.ledger import Account, Ledger
from factpipe.models.providers import FEATURES, Answers, Backend, Feature, Kind
from factpipe.models.store import Store
from factpipe.models.vectors import unit_rows
from factpipe.schema.vocabulary import Effort
from factpipe.util.errors import FactpipeError, InputError
from factpipe.util.hashing import hash_each
from factpipe.util.progress import progress

_HOSTED_TOKENS, _THINKING_TOKENS, _LOCAL_THINKING_TOKENS = 4096, 16_000, 2048
_REQUESTS, _RESPONSES = TypeAdapter(list[Request]), TypeAdapter(list[Response])


class Gateway:
    """Models go by their names in the config. `task` labels the progress bar and the spend."""

    answered: ClassVar[Counter[str]] = Counter()
    """The new answers of this whole process by provider, which outlast a step that fails."""

    def __init__(self, home: Home, config: Config) -> None:
        self.models = config.models
        self.account = Account()
        self.calls = Counter[str]()
        self.replayed = Counter[str]()
        self.store = Store(home.responses)
        self.home = home
        self.ledger = Ledger(self.store, config.budgets)
        self._backends: dict[str, Backend] = {}

    def _backend(self, model: str) -> Backend:
        if model not in self._backends:
            settings = self.models[model]
            self._backends[model] = (
                HostedBackend(model, settings, self.ledger)
                if settings.is_hosted
                else LocalBackend(model, settings, self.home.root, self.store)
            )
        return self._backends[model]

    def require(self, model: str, feature: Feature, wanted_by: str) -> None:
        provider = self.models[model].provider
        if feature not in FEATURES[provider]:
            others = " or ".join(name for name, features in FEATURES.items() if feature in features)
            raise InputError(f'{wanted_by}: "{model}" is {provider}, which has no {feature}. That needs {others}.')

    def require_effort(self, model: str, effort: Effort | None, wanted_by: str) -> None:
        if effort == "minimal" and self.models[model].provider == "anthropic":
            raise InputError(f'{wanted_by}: Anthropic has no effort "minimal". Its least is "low".')

    def token_limit(self, model: str, effort: Effort | None, local: int) -> int:
        """A default. Hosted models may think unasked, and a limit that thinking uses up buys no answer."""
        if effort not in (None, "none"):
            return _THINKING_TOKENS if self.models[model].is_hosted else local + _LOCAL_THINKING_TOKENS
        return _HOSTED_TOKENS if self.models[model].is_hosted else local

    def fingerprint(self, model: str) -> dict[str, Any]:
        """For recipes: when it changes, the work that used this model is redone."""
        return self._backend(model).fingerprint()

    def generate(self, model: str, requests: Sequence[Request], task: str) -> list[Response]:
        """A call that fails gives a response with the outcome `error`, which is not stored."""
        if any(message.images for request in requests for message in request.messages):
            self.require(model, "images", task)
        asked = _REQUESTS.dump_python(list(requests), exclude_defaults=True)
        return _RESPONSES.validate_python(self._ask(model, "generate", requests, asked, task))

    def entail(self, model: str, pairs: Sequence[tuple[str, str]], task: str) -> list[Entailment]:
        """Each pair is a premise and a hypothesis."""
        answers = self._ask(model, "entail", pairs, pairs, task)
        return [Entailment(*(answer[name] for name in Entailment._fields)) for answer in answers]

    def bertscore(self, model: str, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """F1. Each pair is a reference and a candidate."""
        return [answer["f1"] for answer in self._ask(model, "bertscore", pairs, pairs, "BERTScore")]

    def embed(self, model: str, texts: Sequence[str], task: str) -> NDArray[np.float32]:
        """A row of unit length per text."""
        # Hosted APIs refuse an empty text.
        texts = [(self.models[model].embedding_prompt or "") + text or " " for text in texts]
        answers = self._ask(model, "embed", texts, texts, task)
        if failures := [answer["text"] for answer in answers if "float32" not in answer]:
            raise FactpipeError(f'"{model}" failed to embed {len(failures)} texts: {failures[0]}')
        return unit_rows(answers)

    def _ask(
        self, model: str, kind: Kind, inputs: Sequence[Any], as_json: Sequence[object], task: str
    ) -> list[dict[str, Any]]:
        if not inputs:
            return []
        identity = self._identity(model)
        keys = hash_each([kind, identity], as_json)
        known = self.store.get(set(keys))
        for answer in known.values():
            answer["replayed"] = True
        missing = {key: asked for key, asked in zip(keys, inputs, strict=True) if key not in known}
        self._count_replayed(model, task, len(known))
        if missing:
            with progress(f"{task} ({model})", len(missing)) as advance:
                for answers in self._answer(model, kind, missing, replace(self.account, task=task)):
                    known |= answers
                    self.calls[model] += len(answers)
                    self.answered[self.models[model].provider] += sum(
                        answer.get("outcome") != "error" for answer in answers.values()
                    )
                    advance(len(answers))
        return [known[key] for key in keys]

    def pays_as_it_goes(self, model: str) -> bool:
        """Whether asking in two rounds can save money, and costs no second wait for a batch."""
        return self.models[model].is_hosted and not self.models[model].batch

    def assumes(self, response: Response) -> bool:
        """Whether a dry run should go on as if this answer had come."""
        return False

    def skips_call(self, task: str, service: str) -> bool:
        """Whether a call to something that is not a model is only to be counted."""
        return False

    def _count_replayed(self, model: str, task: str, count: int) -> None:
        self.replayed[model] += count

    def _identity(self, model: str) -> dict[str, Any]:
        return self._backend(model).identity()

    def _answer(self, model: str, kind: Kind, inputs: Mapping[str, Any], account: Account) -> Answers:
        return self._backend(model).answer(kind, inputs, account)
