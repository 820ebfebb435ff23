"""Déjà Vu's measurement for one model: write an article, extract its evidence, match it to the oracle's."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import regex

from factpipe.contamination.extraction import extract_evidence
from factpipe.contamination.metrics import Metric
from factpipe.models.gateway import Gateway
from factpipe.models.messages import Request, Response
from factpipe.prompts import Prompt
from factpipe.records.benchmark import Claim
from factpipe.records.contamination import Article, ContaminationScore, EvidenceMatch
from factpipe.scoring.verdicts import without_thoughts

_DECLINES = regex.compile(
    r"""(?:(?:i[’']m\ |i\ am\ )?sorry|i\ apologi[sz]e|lo\ siento|desculpe|désolé)?[,.\ ]*(?:but\ |pero\ |mas\ |mais\ )?
    (?:i\ (?:can[’']?t|cannot|won[’']t|am\ (?:unable|not\ able)\ to)|i[’']m\ (?:unable|not\ able)\ to
      |no\ puedo|não\ posso|je\ ne\ peux\ pas)
    \ (?:help|assist|write|provide|comply|do\ that|fulfill?|create|ayudar|escribir|ajudar|escrever|aider|rédiger)
    |申し訳.{0,60}(?:できません|かねます)|抱歉.{0,20}(?:无法|不能)""",
    regex.VERBOSE | regex.IGNORECASE,
)
_LONGEST_REFUSAL = 400


@dataclass(frozen=True)
class Subject:
    claim: Claim
    oracle: str
    oracle_kind: str


@dataclass
class Findings:
    articles: list[Article] = field(default_factory=list)
    scores: list[ContaminationScore] = field(default_factory=list)
    matches: list[EvidenceMatch] = field(default_factory=list)


def _article(claim: Claim, model: str, response: Response) -> Article:
    if response.outcome == "error":
        return Article(claim_id=claim.claim_id, model=model, text=response.text, outcome="error")
    text = without_thoughts(response.text)
    # Most models decline in words and not by a flag, and a refusal must not score as knowing nothing.
    declined = len(text) < _LONGEST_REFUSAL and _DECLINES.match(text)
    outcome = "refused" if declined else response.outcome
    return Article(claim_id=claim.claim_id, model=model, text=text, outcome=outcome)


def _is_scorable(article: Article) -> bool:
    """A limit that was used up before the first word says nothing of what the model knows."""
    return article.outcome in ("answered", "truncated") and bool(article.text)


def measure(
    subjects: Sequence[Subject],
    model: str,
    gateway: Gateway,
    prompt: Prompt,
    max_tokens: int,
    metrics: Sequence[Metric],
) -> Findings:
    from factpipe.scoring.matching import match_evidence

    oracles = {s.claim.claim_id: extract_evidence(s.oracle, s.claim.text) for s in subjects}
    # An article that could not be scored is not worth its cost.
    asked = [subject.claim for subject in subjects if oracles[subject.claim.claim_id]]
    requests = [Request.of(prompt.render(claim=claim.text), max_tokens=max_tokens) for claim in asked]
    responses = gateway.generate(model, requests, f"Articles by {model}")
    articles = {c.claim_id: _article(c, model, response) for c, response in zip(asked, responses, strict=True)}
    generated = {
        claim.claim_id: extract_evidence(articles[claim.claim_id].text, claim.text)
        for claim in asked
        if _is_scorable(articles[claim.claim_id])
    }

    findings = Findings(list(articles.values()))
    for metric in metrics:
        matrices = metric.similarities([(oracles[claim_id], given) for claim_id, given in generated.items()])
        scores = {}
        for (claim_id, given), matrix in zip(generated.items(), matrices, strict=True):
            scores[claim_id], pairs = match_evidence(matrix)
            findings.matches += [
                EvidenceMatch(
                    claim_id=claim_id,
                    model=model,
                    metric=metric.name,
                    oracle_sentence=oracles[claim_id][row],
                    generated_sentence=given[column],
                    similarity=matrix[row, column],
                )
                for row, column in pairs
            ]
        for subject in subjects:
            claim_id = subject.claim.claim_id
            status: Literal["scored", "unknown", "unscorable"] = (
                "scored" if claim_id in scores else "unknown" if oracles[claim_id] else "unscorable"
            )
            findings.scores.append(
                ContaminationScore(
                    claim_id=claim_id,
                    model=model,
                    metric=metric.name,
                    language=subject.claim.language,
                    domain=subject.claim.domain,
                    score=scores.get(claim_id),
                    status=status,
                    truncated=claim_id in articles and articles[claim_id].outcome == "truncated",
                    oracle_kind=subject.oracle_kind,
                    oracle_size=len(oracles[claim_id]),
                    generated_size=len(generated.get(claim_id, ())),
                )
            )
    return findings
