"""Tells whether a process is still alive: it holds a file lock for as long as it is, and a kill releases that."""

import uuid
from pathlib import Path

from filelock import FileLock, Timeout


def is_held(path: Path) -> bool:
    if not path.exists():
        return False
    try:
        with FileLock(path, timeout=0):
            return False
    except Timeout:
        return True


class ProcessLock:
    """A file lock that shows that this process is alive, until it is withdrawn or garbage-collected."""

    def __init__(self, folder: Path, name: str | None = None) -> None:
        self.name = name or uuid.uuid4().hex
        self._path = folder / self.name
        self._lock = FileLock(self._path, thread_local=False)
        folder.mkdir(parents=True, exist_ok=True)
        self._lock.acquire()

    def withdraw(self) -> None:
        self._lock.release()
        self._path.unlink(missing_ok=True)

    def __del__(self) -> None:
        self.withdraw()
