"""Work on single texts that the next snapshot need not redo. It only saves time, so a faulty memo is ignored."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from factpipe import __version__
from factpipe.home import Home
from factpipe.util.errors import FactpipeError
from factpipe.util.saved import read_saved, sealed
from factpipe.util.text.cuts import Cuts, remembering


@cache
def _versions() -> list[str]:
    return [__version__, version("jieba"), version("tinysegmenter")]


def _path(home: Home, name: str) -> Path:
    return home.memos / f"{name}.json"


class Memo(BaseModel):
    format: int = 1
    made_by: list[str] = []

    @classmethod
    def recall(cls, home: Home, name: str) -> Self:
        with suppress(OSError, FactpipeError):
            if (stored := read_saved(_path(home, name), cls)).made_by == _versions():
                return stored
        return cls()

    def keep(self, home: Home, name: str) -> None:
        with suppress(OSError):
            home.write(_path(home, name), sealed(self.model_copy(update={"made_by": _versions()}).model_dump_json()))


class TwinsMemo(Memo):
    keys: list[str] = []
    pairs: list[tuple[int, int]] = []


class _CutsMemo(Memo):
    cuts: Cuts = {}


@contextmanager
def cuts_kept(home: Home, name: str) -> Iterator[None]:
    """Segment meanwhile only the Chinese and Japanese texts that are new to this memo."""
    sizes: list[int] = []

    @cache
    def cuts() -> Cuts:
        known = _CutsMemo.recall(home, name).cuts
        sizes.append(len(known))
        return known

    with remembering(cuts):
        yield
    if sizes and len(cuts()) > sizes[0]:
        _CutsMemo(cuts=cuts().copy()).keep(home, name)
