"""Bounds a model's reply in time and size. HTTP clients limit only each single read, and not the whole."""

import time
from collections.abc import Callable, Iterator
from typing import Any

import httpx2

MAX_REPLY_BYTES, MAX_EMBEDDING_BYTES = 10_000_000, 200_000_000


class ReplyTooLargeError(httpx2.ReadError):
    pass


class _BoundedStream(httpx2.SyncByteStream):
    def __init__(self, stream: Any, deadline: float, most_bytes: int) -> None:
        self._stream, self._deadline, self._most_bytes = stream, deadline, most_bytes

    def __iter__(self) -> Iterator[bytes]:
        size = 0
        for chunk in self._stream:
            if (size := size + len(chunk)) > self._most_bytes:
                raise ReplyTooLargeError(f"the reply is over the limit of {self._most_bytes // 10**6} MB")
            if time.monotonic() > self._deadline:
                raise httpx2.ReadTimeout("the reply took longer than the model's timeout")
            yield chunk

    def close(self) -> None:
        self._stream.close()


def bounding_hooks(seconds: float) -> dict[str, list[Callable[..., None]]]:
    """Return a client's event hooks. They leave downloads alone, since a batch's results are many replies."""

    def start(request: httpx2.Request) -> None:
        request.extensions["deadline"] = time.monotonic() + seconds
        if request.method == "POST":
            # So that the bytes which are counted are the bytes which are held.
            request.headers["accept-encoding"] = "identity"

    def bound(reply: httpx2.Response) -> None:
        if (request := reply.request).method == "POST":
            most = MAX_EMBEDDING_BYTES if request.url.path.endswith("/embeddings") else MAX_REPLY_BYTES
            reply.stream = _BoundedStream(reply.stream, request.extensions["deadline"], most)

    return {"request": [start], "response": [bound]}
