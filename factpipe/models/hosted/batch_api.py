"""What a provider's batch API must offer."""

from abc import abstractmethod
from collections.abc import Collection, Iterator, Mapping
from typing import ClassVar

from factpipe.models.hosted.faults import CallError
from factpipe.models.hosted.wire import Json, Wire


class BatchWire(Wire):
    max_batch_requests: ClassVar[int]
    max_batch_bytes: ClassVar[int]

    @abstractmethod
    def submit(self, token: str, bodies: Mapping[str, Json]) -> str:
        """Bodies by key. Returns the provider's id for the batch."""

    @abstractmethod
    def find(self, token: str, size: int, started: float, known: Collection[str]) -> str | None:
        """The id of a batch whose submission was never confirmed, if the provider has it after all."""

    @abstractmethod
    def has_ended(self, batch_id: str) -> bool: ...

    @abstractmethod
    def results(self, batch_id: str) -> Iterator[tuple[str, Json | CallError]]:
        """By key, in any order. An item that is left out has expired."""
