"""Runs many calls on threads, and ends them in good order."""

import queue
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from factpipe.models.hosted.pacing import StoppedError
from factpipe.util.progress import log

Item = TypeVar("Item")
Result = TypeVar("Result")


def as_they_finish(
    work: Callable[[Item], Result], items: Sequence[Item], threads: int, stop: threading.Event
) -> Iterator[Result]:
    """The first error sets `stop` and is raised, once the calls in flight, which are paid for, are stored."""
    waiting: queue.SimpleQueue[Item] = queue.SimpleQueue()
    finished: queue.SimpleQueue[tuple[Result] | BaseException] = queue.SimpleQueue()
    for item in items:
        waiting.put(item)

    def serve() -> None:
        try:
            while not stop.is_set():
                finished.put((work(waiting.get_nowait()),))
        except (queue.Empty, StoppedError):
            return
        except BaseException as error:
            stop.set()
            finished.put(error)

    # Daemons, so that a second Ctrl-C ends the process without waiting.
    workers = [threading.Thread(target=serve, daemon=True) for _ in range(min(threads, len(items)))]
    try:
        for worker in workers:
            worker.start()
        for _ in items:
            if isinstance(outcome := finished.get(), BaseException):
                raise outcome
            yield outcome[0]
    except BaseException as error:
        stop.set()
        if not isinstance(error, Exception):
            log.info("Storing the calls in flight. Ctrl-C again gives them up.")
        raise
    finally:
        for worker in workers:
            if worker.is_alive():
                worker.join()
