"""What every hosted provider shares: its key, its connections, and turning its errors into ours."""

import json
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, ClassVar
from urllib.parse import urlsplit

import httpx2

from factpipe.config import Model
from factpipe.config.base import secret_in
from factpipe.models.hosted.endpoint import base_url, key_variable
from factpipe.models.hosted.faults import CallError, NotFoundError, fault_from
from factpipe.models.messages import Request, Response, Usage
from factpipe.util.errors import InputError
from factpipe.util.text.markup import storable

Json = dict[str, Any]
_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout, httpx2.ProxyError)


class Wire(ABC):
    """Bodies and replies stay plain JSON, so that one mapping serves live calls and batches alike."""

    path: ClassVar[str]

    def __init__(self, name: str, settings: Model) -> None:
        self.name, self.settings = name, settings
        self._variable = key_variable(settings)
        self._key = secret_in(self._variable)
        if self._variable and not self._key:
            raise InputError(f'The model "{name}" needs an API key. Set the environment variable {self._variable}.')
        self._url = base_url(settings)
        self._threads = threading.local()

    @abstractmethod
    def _body(self, request: Request) -> Json: ...

    @abstractmethod
    def _read(self, reply: Json) -> Response: ...

    @abstractmethod
    def _new_client(self, http: httpx2.Client) -> Any: ...

    @abstractmethod
    def _send(self, url: str, body: Json) -> httpx2.Response: ...

    def body(self, request: Request) -> Json:
        return _merged({"model": self.settings.model, **self._body(request)}, self.settings.extra_body)

    def schema(self, request: Request) -> Json | None:
        return request.output_schema if self.settings.structured_output else None

    def continuation(self, body: Json, reply: Json) -> Json | None:
        """The next body, where the provider paused in the middle of its answer."""
        return None

    def read(self, reply: Json) -> Response:
        with self.unreadable_as_fault():
            response = self._read(reply)
        return response.model_copy(update={"text": storable(self.scrubbed(response.text))})

    def read_embeddings(self, reply: Json, count: int) -> tuple[list[Sequence[float]], Usage | None]:
        with self.unreadable_as_fault():
            vectors = {item["index"]: [float(x) for x in item["embedding"]] for item in reply["data"]}
            usage = reply.get("usage") and Usage(input_tokens=reply["usage"]["prompt_tokens"])
            return [vectors[index] for index in range(count)], usage or None

    @cached_property
    def _tls(self) -> Any:
        return httpx2.create_ssl_context()

    @property
    def client(self) -> Any:
        """One per thread: a shared connection pool scans all its connections for every request."""
        if not hasattr(self._threads, "client"):
            timeout = httpx2.Timeout(self.settings.timeout, connect=min(10, self.settings.timeout))
            self._threads.client = self._new_client(httpx2.Client(verify=self._tls, timeout=timeout))
        return self._threads.client

    def post(self, path: str, body: Json) -> Json:
        reply = self._send(self._url + path, body)
        with self.unreadable_as_fault():
            return dict(json.loads(reply.content))

    def scrubbed(self, text: str) -> str:
        """Some servers repeat the key in their errors. A short one is a placeholder, and may be a word."""
        return text.replace(self._key, "[key]") if len(self._key) >= 8 else text

    def _refusal(self, reply: httpx2.Response) -> Exception:
        fault = fault_from(self.name, self._variable, reply.status_code, self.scrubbed(reply.text), reply.headers)
        if isinstance(fault, NotFoundError):
            is_bare = self.settings.provider != "anthropic" and not urlsplit(self._url).path
            return NotFoundError(f"{fault} It was asked at {reply.url}.{' A base_url usually ends in /v1.' * is_bare}")
        return fault

    def _no_reply(self, cause: BaseException) -> CallError:
        message = self.scrubbed(f"{self._url}: {type(cause).__name__}: {cause}")
        return CallError(message, retry=True, billed=not isinstance(cause, _NEVER_SENT))

    @contextmanager
    def unreadable_as_fault(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            cause = self.scrubbed(f"{type(error).__name__}: {error}")[:200]
            raise CallError(f"the reply is not what this API sends ({cause})", retry=True, billed=True) from None


def _merged(body: Json, extra: Mapping[str, Any]) -> Json:
    both = (key for key in extra if isinstance(extra[key], dict) and isinstance(body.get(key), dict))
    return {**body, **extra, **{key: _merged(body[key], extra[key]) for key in both}}
