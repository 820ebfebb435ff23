"""Tells whether the process that began a call is still alive: it holds a file lock for as long as it is."""

import uuid
from pathlib import Path

from filelock import FileLock, Timeout


class Owners:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self.me = uuid.uuid4().hex
        self._mine = FileLock(folder / self.me, thread_local=False)
        self._mine.acquire()

    def is_alive(self, owner: str) -> bool:
        if owner == self.me:
            return True
        try:
            with FileLock(self._folder / owner, timeout=0):
                return False
        except Timeout:
            return True

    def __del__(self) -> None:
        self._mine.release()
        (self._folder / self.me).unlink(missing_ok=True)
