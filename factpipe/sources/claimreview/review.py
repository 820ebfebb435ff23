"""One review, from a schema.org object or from Google's Fact Check API."""

import html
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from factpipe.sources.files.cells import language_of, list_of, text_of


@dataclass
class Review:
    claim: str | None
    rating: str | None
    """Its text. The number beside it is never read: one publisher gives 4 to both false and true."""
    url: str | None = None
    publisher: str | None = None
    reviewed: object = None
    claimed: object = None
    language: str | None = None
    article: str | None = None
    urls: list[str] = field(default_factory=list)


def prose(value: Any) -> str | None:
    """JSON-LD allows a list or a tagged value wherever it allows text, and publishers escape HTML in it."""
    first = next(iter(value), None) if isinstance(value, list) else value
    text = text_of(first.get("@value") if isinstance(first, dict) else first)
    return text and (" ".join(html.unescape(text).split()) or None)


def _object(value: Any) -> dict[str, Any]:
    return next((item for item in list_of(value) if isinstance(item, dict)), {})


def reviews_in(value: Any) -> Iterator[Review]:
    """At any depth: feeds, graphs and API pages each wrap them in their own way."""
    if isinstance(value, list):
        for item in value:
            yield from reviews_in(item)
    elif not isinstance(value, dict):
        return
    elif "claimReviewed" in value or any(str(kind).endswith("ClaimReview") for kind in list_of(value.get("@type"))):
        yield _from_schema(value)
    elif "claimReview" in value and "text" in value:
        yield from (_from_api(value, _object(review)) for review in list_of(value["claimReview"]))
    else:
        yield from reviews_in(list(value.values()))


def _from_schema(review: dict[str, Any]) -> Review:
    rating, item = _object(review.get("reviewRating")), _object(review.get("itemReviewed"))
    appearance = _object(item.get("firstAppearance") or item.get("appearance"))
    # Some publishers put the rating's text where its number belongs.
    worded = (text for key in ("alternateName", "name", "ratingValue") if (text := prose(rating.get(key))))
    return Review(
        claim=prose(review.get("claimReviewed")),
        rating=next((text for text in worded if any(map(str.isalpha, text))), None),
        url=prose(review.get("url")),
        publisher=prose(_object(review.get("author")).get("name")),
        reviewed=prose(review.get("datePublished")),
        claimed=prose(item.get("datePublished") or appearance.get("datePublished")),
        language=language_of(prose(review.get("inLanguage"))),
        article=text_of(review.get("reviewBody")),
    )


def _from_api(claim: dict[str, Any], review: dict[str, Any]) -> Review:
    publisher = _object(review.get("publisher"))
    return Review(
        claim=prose(claim.get("text")),
        rating=prose(review.get("textualRating")),
        url=prose(review.get("url")),
        publisher=prose(publisher.get("name") or publisher.get("site")),
        reviewed=review.get("reviewDate"),
        claimed=claim.get("claimDate"),
        language=language_of(review.get("languageCode")),
    )
