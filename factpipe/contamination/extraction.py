"""The keyless evidence extractor: an article's own sentences, without those that only restate the claim."""

from collections.abc import Iterable

import regex

from factpipe.util.text.near_copies import jaccard
from factpipe.util.text.sentences import split_sentences
from factpipe.util.text.urls import strip_urls
from factpipe.util.text.words import words

_MIN_WORDS = 4
_WORDS_OF_FRAMING = 10
_SAME_WORDING = 0.8
_MARKUP = regex.compile(r"\*\*|^#+ *", regex.MULTILINE)


def _restates(sentence: frozenset[str], claim: frozenset[str]) -> bool:
    """A sentence that swaps one of the claim's names or figures for another is evidence, not a restatement."""
    added, removed = sentence - claim, claim - sentence
    if not added:
        return True
    if any(character.isdigit() for word in added for character in word):
        return False
    return len(added) <= _WORDS_OF_FRAMING and len(removed) <= len(claim) // 10 and len(added) > len(removed)


def extract_evidence(article: str, claim: str) -> list[str]:
    return distinct_evidence(split_sentences(_MARKUP.sub("", strip_urls(article))), claim)


def distinct_evidence(sentences: Iterable[str], claim: str) -> list[str]:
    claimed = frozenset(words(claim))
    kept: dict[str, frozenset[str]] = {}
    for sentence in sentences:
        own = frozenset(tokens := words(sentence))
        is_heading_or_question = sentence.endswith((":", "：", "?", "？"))
        if len(tokens) < _MIN_WORDS or is_heading_or_question or _restates(own, claimed):
            continue
        if all(jaccard(own, earlier) < _SAME_WORDING for earlier in kept.values()):
            kept[sentence] = own
    return list(kept)
