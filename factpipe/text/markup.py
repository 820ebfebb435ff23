"""HTML inside a snippet."""

import html
import re


def without_tags(text: str) -> str:
    return " ".join(html.unescape(re.sub(r"</?[a-z]+>", "", text)).encode(errors="ignore").decode().split())
