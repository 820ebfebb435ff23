"""Links inside free text."""

import re
from urllib.parse import urlsplit

# A link runs to the next space, or to the punctuation of scripts that put no space after it.
# Case is spelt out, since a pattern that starts with plain letters is searched several times faster.
_URL = re.compile(r"(?:https?://|Https?://|HTTPS?://|www\.(?<![\w@./]www\.))[^\s<>\"“”«»\u3000-\u303f\uff01-\uff0f]+")
_BRACKETS = {")": "(", "]": "["}


def _trimmed(url: str) -> str:
    """Strip the sentence's own punctuation from the link's end. A bracket that the link itself opened stays."""
    while url[-1] in ".,;:!?'’…" or (url[-1] in _BRACKETS and url.count(url[-1]) > url.count(_BRACKETS[url[-1]])):
        url = url[:-1]
    return url


def find_urls(text: str) -> list[str]:
    return list(dict.fromkeys(_trimmed(url) for url in _URL.findall(text)))


def strip_urls(text: str) -> str:
    """Replace each link with a line break, since writers use links to end a thought."""
    return _URL.sub("\n", text).strip()


def as_prose(text: str) -> str:
    """Return the text on one line and without links, since nothing may be inferred from an address."""
    return " ".join(strip_urls(text).split())


def host_of(url: str) -> str | None:
    """Return the host in lower case, with no port and no leading `www.`. A URL without a scheme has one too."""
    url = url.strip()
    try:
        host = urlsplit(url if re.match(r"(?:[A-Za-z][A-Za-z0-9+.-]*:)?//", url) else f"//{url}").hostname
    except ValueError:
        return None
    return (host or "").removeprefix("www.").rstrip(".") or None


def is_on_site(url: str, site: str) -> bool:
    return f".{host_of(url)}".endswith(f".{site}")


def sites_above(url: str) -> list[str]:
    """Return the URL's host, and each site that the host is a subdomain of."""
    labels = (host_of(url) or "").split(".")
    return [".".join(labels[start:]) for start in range(len(labels))]


def unarchived(url: str) -> str:
    """Return the address of the page that a Wayback Machine link is a copy of. Any other link is left alone."""
    return re.sub(r"^(?:https?://)?web\.archive\.org/web/[^/]+/", "", url)


def bare_address(url: str) -> str:
    """Return a form of the URL that is equal for the usual spellings of one page's address."""
    return re.sub(r"^(?:https?:/+)?(?:www\.)?", "", without_tracking(unarchived(url)).lower()).rstrip("/")


def without_tracking(url: str) -> str:
    """Remove the fragment and `utm_` parameters. Providers add those, which would make one page count as two."""
    address, _, query = url.strip().partition("#")[0].partition("?")
    kept = [part for part in query.split("&") if part and not part.startswith("utm_")]
    return f"{address}?{'&'.join(kept)}" if kept else address
