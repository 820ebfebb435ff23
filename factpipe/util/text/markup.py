"""Cleans text that came from strangers."""

import html
import re


def without_tags(text: str) -> str:
    return " ".join(storable(html.unescape(re.sub(r"</?[a-z]+>", "", text))).split())


def printable(text: str) -> str:
    """Replace control characters, so that a stranger's text cannot steer the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text)


def storable(text: str) -> str:
    """Remove lone surrogates. JSON can spell half of an emoji, which no file can hold."""
    return text.encode(errors="ignore").decode()
