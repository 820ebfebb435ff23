"""Remembers where texts were cut into words, as a hash and the words' lengths. No text is kept."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from hashlib import blake2b
from itertools import accumulate, pairwise

Cuts = dict[str, str]
"""By a text's hash, one character for the length of each piece."""
_ZERO, _LONGEST_TEXT = ord("0"), 50_000
_IN_USE: list[Callable[[], Cuts]] = []


@contextmanager
def remembering(cuts: Callable[[], Cuts]) -> Iterator[None]:
    """Look up and add to these cuts meanwhile, in every thread. They are asked for only when a text needs cutting."""
    _IN_USE.append(cuts)
    try:
        yield
    finally:
        _IN_USE.remove(cuts)


def cuts_in_use() -> Cuts:
    return next((cuts() for cuts in _IN_USE[-1:]), {})


def _key(text: str) -> str:
    return blake2b(text.encode(errors="surrogatepass"), digest_size=12).hexdigest()


def cuts_of(texts: Iterable[str], cuts: Cuts) -> Cuts:
    return {key: cuts[key] for key in map(_key, texts) if key in cuts}


def pieces_of(text: str, cut: Callable[[str], list[str]]) -> list[str]:
    """Return what `cut` makes of the text, without calling it for a text that is known."""
    cuts, key = cuts_in_use(), _key(text)
    if lengths := cuts.get(key):
        return [text[start:end] for start, end in pairwise(accumulate((ord(n) - _ZERO for n in lengths), initial=0))]
    pieces = cut(text)
    if len(text) < _LONGEST_TEXT and "".join(pieces) == text:
        cuts[key] = "".join([chr(_ZERO + len(piece)) for piece in pieces])
    return pieces
