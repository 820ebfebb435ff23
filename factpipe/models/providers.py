"""What a provider does, and where each one lives. They are imported on first use."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Protocol, TypeVar

from factpipe.config import Model
from factpipe.models.messages import Entailment, Request, Response

T = TypeVar("T")
Results = Iterator[dict[int, T]]
"""Results by position, handed over as they arrive so that each can be stored at once."""


class Provider(Protocol):
    def identity(self) -> dict[str, Any]:
        """All that decides the answers besides the request. Transport settings stay out."""

    def fingerprint(self) -> dict[str, Any]:
        """As much of the identity as is known without a download."""

    def generate(self, requests: Sequence[Request]) -> Results[Response]: ...

    def entail(self, pairs: Sequence[tuple[str, str]]) -> Results[Entailment]: ...

    def embed(self, texts: Sequence[str]) -> Results[Sequence[float]]: ...


PROVIDERS = {"local": "factpipe.models.local.provider:LocalProvider"}


def open_provider(name: str, settings: Model, home: Path) -> Provider:
    provider: Provider = resolve_name(PROVIDERS[settings.provider])(name, settings, home)
    return provider
