"""Finds classes through the entry points of installed packages. factpipe's own register the same way."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from importlib.metadata import EntryPoint, entry_points
from pkgutil import resolve_name
from typing import TypeVar

from factpipe.util.errors import InputError

T = TypeVar("T")


class Plugins(Mapping[str, type[T]]):
    """The classes of one entry point group, by name. Each is imported on first use, and must subclass `base`."""

    def __init__(self, group: str, base: str) -> None:
        self._group, self._base = group, base
        self.loaded: dict[str, type[T]] = {}

    @cached_property
    def _points(self) -> dict[str, EntryPoint]:
        points: dict[str, EntryPoint] = {}
        for point in entry_points(group=self._group):
            if (first := points.setdefault(point.name, point)).value != point.value:
                raise InputError(f'{first.value} and {point.value} are both named "{point.name}". Uninstall one.')
        return points

    def __getitem__(self, name: str) -> type[T]:
        if name not in self.loaded:
            point = self._points[name]
            try:
                if not issubclass(found := point.load(), resolve_name(self._base)):
                    raise TypeError(f"it is no subclass of {self._base}")
            except Exception as error:
                raise InputError(f'The plug-in "{name}" ({point.value}) cannot be loaded: {error}') from None
            self.loaded[name] = found
        return self.loaded[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._points)

    def __len__(self) -> int:
        return len(self._points)
