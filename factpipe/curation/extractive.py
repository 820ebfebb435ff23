"""Keyless curation: the post's sentence that the note contradicts, and the note's sentence that corrects it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from factpipe.config import Curation
from factpipe.curation.base import Draft, Rejection
from factpipe.curation.cues import CUES
from factpipe.curation.domains import nearest_domains
from factpipe.curation.standalone import finished, flaw, tidy_sentences
from factpipe.models.gateway import Gateway
from factpipe.progress import log
from factpipe.records import Candidate, ItemDomain, Pair
from factpipe.text.urls import strip_urls
from factpipe.text.words import words

_MAX_SENTENCES = 4
_MIN_CORRECTION = 0.5


@dataclass(frozen=True)
class ExtractiveCurator:
    settings: Curation
    gateway: Gateway

    def domain_recipe(self) -> dict[str, Any]:
        return {"embedder": self.gateway.fingerprint(self.settings.embedder)}

    def assign_domains(self, candidates: Sequence[Candidate]) -> list[ItemDomain]:
        domains = nearest_domains([c.text for c in candidates], self.settings.embedder, self.gateway)
        method = f"nearest topic under {self.gateway.models[self.settings.embedder].model}"
        return [
            ItemDomain(item_id=candidate.item_id, language=candidate.language, domain=domain, method=method)
            for candidate, domain in zip(candidates, domains, strict=True)
        ]

    def claim_recipe(self) -> dict[str, Any]:
        return {
            "nli": self.gateway.fingerprint(self.settings.nli),
            "min_contradiction": self.settings.min_contradiction,
            **self.domain_recipe(),
        }

    def draft_claims(self, pairs: Sequence[Pair]) -> list[list[Draft] | Rejection]:
        for language in sorted({pair.language for pair in pairs} - CUES.keys()):
            log.warning('There are no word lists for "%s", so more of its claims will not stand alone.', language)
        asserted = [_statements(pair.context or "", pair.language) for pair in pairs]
        refuted = self._most_contradicted(
            [[(_prose(pair.text), s, s) for s in options] for pair, options in zip(pairs, asserted, strict=True)],
            self.settings.min_contradiction,
        )
        supported = self._most_contradicted(
            [
                [(s, wrong[0], s) for s in _statements(pair.text, pair.language) if s != wrong[0]] if wrong else []
                for pair, wrong in zip(pairs, refuted, strict=True)
            ],
            _MIN_CORRECTION,
        )
        model = self.gateway.models[self.settings.nli].model
        results: list[list[Draft] | Rejection] = []
        for pair, options, wrong, right in zip(pairs, asserted, refuted, supported, strict=True):
            if wrong:
                results.append([Draft(wrong[0], "refuted", "extractive", model, wrong[1])])
                results[-1] += [Draft(right[0], "supported", "extractive", model, right[1])] if right else []
            elif options:
                results.append(Rejection("nothing_contradicted"))
            else:
                flaws = (flaw(s, pair.language) or "" for s in tidy_sentences(pair.context or "", pair.language))
                results.append(Rejection("no_standalone_sentence", ", ".join(sorted(set(flaws))) or None))
        return results

    def _most_contradicted(
        self, groups: Sequence[Sequence[tuple[str, str, str]]], minimum: float
    ) -> list[tuple[str, float] | None]:
        """Each option is a premise, a hypothesis, and the sentence to return if they clash the most."""
        flat = [(premise, hypothesis) for options in groups for premise, hypothesis, _ in options]
        readings = iter(self.gateway.entail(self.settings.nli, flat, "Finding contradictions"))
        scored = [[(sentence, next(readings).contradiction) for _, _, sentence in options] for options in groups]
        return [max((s for s in options if s[1] > minimum), key=lambda s: s[1], default=None) for options in scored]


def _prose(text: str) -> str:
    return " ".join(strip_urls(text).split())


def _statements(text: str, language: str) -> list[str]:
    sentences = [finished(s, language) for s in tidy_sentences(text, language) if not flaw(s, language)]
    return sentences[:_MAX_SENTENCES]
