"""HTML inside a snippet."""

import html
import re


def without_tags(text: str) -> str:
    return " ".join(storable(html.unescape(re.sub(r"</?[a-z]+>", "", text))).split())


def storable(text: str) -> str:
    """JSON can spell half of an emoji, which no file can hold."""
    return text.encode(errors="ignore").decode()
