"""BLEU-4 and ROUGE between two explanations, on the words of any script."""

import sys
from contextlib import redirect_stderr
from functools import cache
from types import SimpleNamespace
from typing import Any

from factpipe.util.text.urls import strip_urls
from factpipe.util.text.words import words

_ROUGES = {"rouge1": "rouge1", "rouge2": "rouge2", "rouge_l": "rougeL"}


@cache
def _rouge() -> Any:
    # Its logging takes hold of whatever stands in for stderr, and closes that when Dagster sets up its own.
    with redirect_stderr(sys.__stderr__):
        from rouge_score.rouge_scorer import RougeScorer

    # The library's own tokenizer drops every letter outside a to z.
    return RougeScorer(list(_ROUGES.values()), tokenizer=SimpleNamespace(tokenize=lambda tokens: tokens))


def overlap(reference: str, candidate: str) -> dict[str, float]:
    from nltk.translate.bleu_score import SmoothingFunction, sentence_bleu

    wanted, given = words(strip_urls(reference)), words(strip_urls(candidate))
    rouges = _rouge().score(wanted, given)
    bleu = sentence_bleu([wanted], given, smoothing_function=SmoothingFunction().method1)
    return {"bleu4": float(bleu), **{ours: float(rouges[theirs].fmeasure) for ours, theirs in _ROUGES.items()}}
