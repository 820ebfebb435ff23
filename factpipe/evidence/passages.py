"""Picks the part of a long document that bears on a claim."""

from factpipe.text.sentences import split_sentences
from factpipe.text.urls import strip_urls
from factpipe.text.words import words


def best_passage(text: str, claim: str, max_characters: int) -> str:
    """The run of whole sentences, within the limit, that holds the most of the claim's words."""
    sentences = split_sentences(strip_urls(text))
    wanted = set(words(claim))
    hits = [wanted.intersection(words(sentence)) for sentence in sentences]
    best, most = "", -1
    for start in range(len(sentences)):
        end, length = start + 1, len(sentences[start])
        while end < len(sentences) and (length := length + 1 + len(sentences[end])) <= max_characters:
            end += 1
        if (covered := len(set[str]().union(*hits[start:end]))) > most:
            best, most = " ".join(sentences[start:end]), covered
    return best[:max_characters]
