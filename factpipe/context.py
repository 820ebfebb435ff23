"""What all the work of one run starts from."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar

from factpipe.config import Config
from factpipe.home import Home
from factpipe.models.gateway import Gateway
from factpipe.models.prompts import Prompt
from factpipe.models.structured import StructuredClient

T = TypeVar("T")


@dataclass
class RunContext:
    """A home with its config and its gateway. Each part builds what else it needs from these."""

    home: Home
    config: Config
    gateway: Gateway
    made: dict[object, Any] = field(default_factory=dict)

    def prompt(self, name: str, folder: Path | None = None) -> Prompt:
        """Return a prompt, read once, so that an edit during a run cannot part it from its hash."""
        if (name, folder) not in self.made:
            self.made[name, folder] = Prompt.load(name, self.home.prompts, folder)
        prompt: Prompt = self.made[name, folder]
        return prompt

    def client(self, model: str | None, **settings: Any) -> StructuredClient | None:
        """Return a client that asks `model` for JSON, or None where the config names no model."""
        return StructuredClient(self.gateway, model, self.prompt, **settings) if model else None


def once_per_run(make: Callable[[RunContext], T]) -> Callable[[RunContext], T]:
    """Make a factory give the same object each time that it is called with one context."""

    @wraps(make)
    def get(context: RunContext) -> T:
        if get not in context.made:
            context.made[get] = make(context)
        made: T = context.made[get]
        return made

    return get
