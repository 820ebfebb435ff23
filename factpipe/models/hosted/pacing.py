"""How many calls fly at once. A provider tells its limit only by a 429, which rules out a fixed-rate library."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from factpipe.util.http import LONGEST_WAIT, CallError
from factpipe.util.threads import StoppedError


class ConcurrencyLimiter:
    """Limits the calls in flight: halves the limit on a 429, and raises it by one for each round of successes."""

    def __init__(self, concurrency: int) -> None:
        self.on_the_wire = threading.BoundedSemaphore(concurrency)
        # At high rates the ledger has a queue. Spare slots keep the wire full meanwhile.
        self.ceiling = concurrency + concurrency // 16 * 4
        self.limit = float(self.ceiling)
        self._flying = 0
        self._round = 0
        self._resume_at = 0.0
        self._changed = threading.Condition()

    @contextmanager
    def slot(self, stop: threading.Event) -> Iterator[None]:
        with self._changed:
            while not stop.is_set() and (self._flying >= int(self.limit) or time.monotonic() < self._resume_at):
                self._changed.wait(0.1)
            if stop.is_set():
                raise StoppedError
            self._flying += 1
            began_in = self._round
        try:
            yield
        except CallError as error:
            if error.throttled:
                self._slow_down(began_in, error.wait)
            raise
        else:
            with self._changed:
                self.limit = min(self.ceiling, self.limit + 1 / self.limit)
        finally:
            with self._changed:
                self._flying -= 1
                self._changed.notify()

    def _slow_down(self, began_in: int, wait: float) -> None:
        with self._changed:
            if wait <= LONGEST_WAIT:
                self._resume_at = max(self._resume_at, time.monotonic() + wait)
            # The calls that were already flying all meet the same limit, and count as one warning.
            if began_in == self._round:
                self._round += 1
                self.limit = max(1.0, min(self.limit, self._flying) / 2)
