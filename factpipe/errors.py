"""Errors whose message is all that a user needs: they are shown without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class FactpipeError(Exception):
    """Work could not be finished."""

    exit_code = 1
    stops_every_language = False
    """Whether it would only recur if the run went on with the next language."""


class InputError(FactpipeError, ValueError):
    """A file, an argument or the config is wrong."""

    exit_code = 2
    stops_every_language = True


def suggest(given: str, known: Iterable[str]) -> str:
    """A sentence that names the likeliest intended word, or else all of them."""
    choices = sorted(known)
    if close := get_close_matches(given.lower(), choices, n=1):
        return f'Did you mean "{close[0]}"?'
    return f"Choose from: {', '.join(choices)}." if choices else "There are none yet."
