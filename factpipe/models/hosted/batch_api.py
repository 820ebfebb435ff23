"""A provider with an SDK and a batch API of its own."""

from abc import abstractmethod
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from types import ModuleType
from typing import Any, ClassVar

import httpx2

from factpipe.models.hosted.provider import HttpProvider, Json
from factpipe.util.http import CallError

CLOCK_SKEW = 600
"""The seconds by which a provider's clock may be behind ours."""


class BatchProvider(HttpProvider):
    """A provider with a batch API. Call its four batch methods inside `sdk_errors_as_faults`."""

    max_batch_requests: ClassVar[int]
    max_batch_bytes: ClassVar[int]
    options: ClassVar[tuple[str, ...]] = (*HttpProvider.options, "batch", "batch_requests", "usd_per_search")

    @property
    @abstractmethod
    def sdk(self) -> ModuleType:
        """The SDK, imported on first use so that a replay of stored answers does not wait for it."""

    def _new_client(self, http: httpx2.Client) -> Any:
        # The SDKs' own retries would multiply with ours.
        return self.sdk.Client(
            api_key=self._key, base_url=self._url, timeout=http.timeout, max_retries=0, http_client=http
        )

    def _send(self, url: str, body: Json) -> httpx2.Response:
        with self.sdk_errors_as_faults():
            reply: httpx2.Response = self.client.post(url, body=body, cast_to=httpx2.Response)
        return reply

    @contextmanager
    def sdk_errors_as_faults(self) -> Iterator[None]:
        try:
            yield
        except self.sdk.APIStatusError as error:
            raise self._refusal(error.response) from None
        except self.sdk.APIConnectionError as error:
            raise self._no_reply(error.__cause__ or error) from None
        except httpx2.RequestError as error:
            raise self._no_reply(error) from None

    @abstractmethod
    def submit(self, token: str, bodies: Mapping[str, Json]) -> str:
        """Send the bodies, which go by key, as one batch. Return the provider's id for it."""

    @abstractmethod
    def find(self, token: str, size: int, started: float, known: Collection[str]) -> str | None:
        """Return the id of a batch whose submission was never confirmed, if the provider has it after all."""

    @abstractmethod
    def has_ended(self, batch_id: str) -> bool: ...

    @abstractmethod
    def results(self, batch_id: str) -> Iterator[tuple[str, Json | CallError]]:
        """Yield each item's key and its reply, in any order. An item that is left out has expired."""
