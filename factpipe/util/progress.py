"""Progress on stderr: a bar on a terminal, and a line now and then in a log."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

log = logging.getLogger("factpipe")
stderr = Console(stderr=True, markup=False, highlight=False, emoji=False)

Advance = Callable[[int], None]
_SECONDS_BETWEEN_LINES = 20


@contextmanager
def progress(task: str, total: int) -> Iterator[Advance]:
    if total and stderr.is_terminal:
        columns = BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
        with Progress(TextColumn("{task.description}", markup=False), *columns, console=stderr, transient=True) as bar:
            bar_id = bar.add_task(task, total=total)
            yield lambda steps: bar.advance(bar_id, steps)
        return

    done, last_line = 0, time.monotonic()

    def advance(steps: int) -> None:
        nonlocal done, last_line
        done += steps
        if time.monotonic() - last_line > _SECONDS_BETWEEN_LINES and done < total:
            log.info("%s: %d%%", task, 100 * done // total)
            last_line = time.monotonic()

    yield advance
