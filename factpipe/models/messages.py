"""What goes to a model and what comes back, the same for every provider."""

from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Message(_Frozen):
    role: Literal["user", "assistant"]
    text: str


class Request(_Frozen):
    """Every field is part of the cache key. Defaults are left out of it, so a new field spoils no key."""

    system: str
    messages: tuple[Message, ...]
    max_tokens: int
    choices: tuple[str, ...] = ()
    """The only answers allowed, where the provider can enforce that."""
    sample: int = 0
    """Tells repeated votes apart."""

    @classmethod
    def of(cls, prompt: tuple[str, str], **settings: object) -> "Request":
        system, user = prompt
        return cls.model_validate({"system": system, "messages": [{"role": "user", "text": user}], **settings})


class Response(_Frozen):
    text: str
    """For an error, its cause."""
    outcome: Literal["answered", "refused", "truncated", "error"] = "answered"
    served_model: str | None = None
    input_tokens: int = 0
    output_tokens: int = 0
    seconds: float = 0.0


class Entailment(NamedTuple):
    """Probabilities that a premise supports, leaves open or contradicts a hypothesis."""

    entailment: float
    neutral: float
    contradiction: float
