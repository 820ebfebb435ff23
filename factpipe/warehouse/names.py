"""What a snapshot's name says of its feed and of its place in it."""

import re


def feed_of(snapshot: str) -> str:
    """Return the name without its numbers, which drops of one feed share: notes-2025-05-08 and notes-2025-05-11."""
    return re.sub(r"[\W_]*\d[\d\W_]*", "", snapshot)


def in_order(snapshot: str) -> list[tuple[int, str]]:
    """Return a sort key under which drop-10 follows drop-9."""
    return [(int(number or 0), text) for number, text in re.findall(r"(\d*)(\D*)", snapshot)]
