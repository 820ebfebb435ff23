"""Work on single texts that the next snapshot need not redo. It only saves time, so a faulty memo is ignored."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Self
from unicodedata import unidata_version

from pydantic import BaseModel

from factpipe import __version__
from factpipe.home import Home
from factpipe.util.hashing import hash_file
from factpipe.util.saved import is_sealed, sealed
from factpipe.util.text.cuts import Cuts, remembering

_CODE = ("curation/twins.py", "util/text/cuts.py", "util/text/near_copies.py", "util/text/words.py")
_LIBRARIES = ("jieba", "regex", "tinysegmenter")


@cache
def _versions() -> list[str]:
    """Return all that decides a memo's content, the code included, since that changes between releases too."""
    code = (hash_file(Path(__file__).parents[1] / name) for name in _CODE)
    return [__version__, unidata_version, *map(version, _LIBRARIES), *code]


def _path(home: Home, name: str) -> Path:
    return home.memos / f"{name}.json"


class Memo(BaseModel):
    made_by: list[str] = []

    @classmethod
    def recall(cls, home: Home, name: str) -> Self:
        with suppress(OSError, ValueError):
            content = _path(home, name).read_bytes()
            if is_sealed(content) and (stored := cls.model_validate_json(content)).made_by == _versions():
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
