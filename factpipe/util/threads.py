"""Runs many calls on threads, and ends them in good order."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from multiprocessing.pool import ThreadPool
from typing import TypeVar

from factpipe.util.progress import log

Item = TypeVar("Item")
Result = TypeVar("Result")


class StoppedError(Exception):
    """The run is ending, so this call is not made."""


def as_they_finish(
    work: Callable[[Item], Result], items: Sequence[Item], threads: int, stop: threading.Event
) -> Iterator[Result]:
    """Yield each result as it comes. The first error sets `stop`, and is raised once the calls in flight have ended."""

    def unless_stopped(item: Item) -> list[Result]:
        try:
            return [] if stop.is_set() else [work(item)]
        except StoppedError:
            return []
        except Exception:
            stop.set()
            raise

    # Unlike an executor's, this pool's threads are daemons, so a second Ctrl-C ends the process at once.
    pool = ThreadPool(max(1, min(threads, len(items))))
    try:
        for results in pool.imap_unordered(unless_stopped, items):
            yield from results
    except BaseException as error:
        stop.set()
        if not isinstance(error, Exception):
            log.info("Storing the calls in flight. Ctrl-C again gives them up.")
        raise
    finally:
        pool.close()
        pool.join()


@contextmanager
def quick_turns() -> Iterator[None]:
    """Beside a busy Python thread, each library call would otherwise wait 5 ms to get the interpreter back."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(min(usual, 0.0002))
    try:
        yield
    finally:
        sys.setswitchinterval(usual)
