"""Déjà Vu's measurement for one model: write an article, extract its evidence, match it to the oracle's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import regex
from pydantic import BaseModel

from factpipe.contamination.extractors import Extractor
from factpipe.contamination.metrics import CosineMetric, MeteorMetric, Metric
from factpipe.context import RunContext, once_per_run
from factpipe.models.gateway import Gateway
from factpipe.models.messages import Request, Response
from factpipe.models.prompts import Prompt
from factpipe.models.structured import Failure, StructuredClient
from factpipe.schema.records.benchmark import Claim
from factpipe.schema.records.contamination import Article, ContaminationScore, EvidenceMatch, ExtractorScore
from factpipe.schema.vocabulary import SENTENCES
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
Evidence = dict[str, list[str]]
"""Sentences by claim id."""


class Basis(BaseModel):
    basis: Literal["direct", "synthesized", "neither"]


def judge_bases(client: StructuredClient, known: Sequence[tuple[str, Sequence[str]]]) -> list[Basis | Failure]:
    """Each is a claim and the model's evidence. All are judged, so that a new threshold needs no call."""
    values = [{"claim": claim, "facts": list(facts)} for claim, facts in known]
    return client.ask(Basis, "knowledge_basis", values, "Judging prior knowledge")


@dataclass(frozen=True)
class StudiedClaim:
    claim: Claim
    oracle: str
    oracle_kind: str


@dataclass
class StudyRows:
    articles: list[Article] = field(default_factory=list)
    scores: list[ContaminationScore] = field(default_factory=list)
    matches: list[EvidenceMatch] = field(default_factory=list)
    extractor_scores: list[ExtractorScore] = field(default_factory=list)
    failures: list[tuple[str, str]] = field(default_factory=list)
    """Claim ids and causes, of the calls that the next run should try again."""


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


@dataclass(frozen=True)
class ContaminationStudy:
    gateway: Gateway
    prompt: Prompt
    metrics: Sequence[Metric]
    extractors: Sequence[Extractor]
    """The first one counts."""
    judge: StructuredClient | None = None

    def measure(self, subjects: Sequence[StudiedClaim], model: str, max_tokens: int) -> StudyRows:
        findings, claims = StudyRows(), {subject.claim.claim_id: subject.claim for subject in subjects}
        oracles = {subject.claim.claim_id: subject.oracle for subject in subjects}
        wanted = _extract(self.extractors[0], oracles, claims, findings, "the oracle's")
        # An article that could not be scored is not worth its cost.
        asked = [claim for claim_id, claim in claims.items() if wanted.get(claim_id)]
        requests = [Request.of(self.prompt.render(claim=claim.text), max_tokens=max_tokens) for claim in asked]
        responses = self.gateway.generate(model, requests, f"Articles by {model}")
        articles = {c.claim_id: _article(c, model, response) for c, response in zip(asked, responses, strict=True)}
        findings.failures += [(key, article.text) for key, article in articles.items() if article.outcome == "error"]
        texts = {claim_id: article.text for claim_id, article in articles.items() if _is_scorable(article)}

        given = _extract(self.extractors[0], texts, claims, findings, "the model's")
        bases = self._bases(claims, given, findings)
        for metric in self.metrics:
            scores, matches = _match(metric, model, wanted, given)
            findings.matches += matches
            findings.scores += [_score(s, model, metric.name, scores, wanted, given, articles) for s in subjects]
        findings.articles = [
            article.model_copy(
                update={"evidence": given.get(key, []), "oracle_evidence": wanted[key], "basis": bases.get(key)}
            )
            for key, article in articles.items()
        ]
        for extractor in self.extractors if len(self.extractors) > 1 else ():
            if extractor is not self.extractors[0]:
                wanted = _extract(extractor, {key: oracles[key] for key in texts}, claims, findings, "the oracle's")
                given = _extract(
                    extractor, {k: t for k, t in texts.items() if wanted.get(k)}, claims, findings, "the model's"
                )
            for metric in self.metrics:
                scores, where = _match(metric, model, wanted, given)[0], {"model": model, "metric": metric.name}
                findings.extractor_scores += [
                    ExtractorScore(claim_id=key, **where, extractor=extractor.name, score=scores.get(key))
                    for key in texts
                ]
        return findings

    def _bases(self, claims: Mapping[str, Claim], given: Evidence, findings: StudyRows) -> dict[str, str]:
        if not self.judge:
            return {}
        known = {claim_id: (claims[claim_id].text, facts) for claim_id, facts in given.items() if facts}
        answers = dict(zip(known, judge_bases(self.judge, list(known.values())), strict=True))
        findings.failures += [(key, a.cause) for key, a in answers.items() if isinstance(a, Failure) and not a.final]
        return {claim_id: answer.basis for claim_id, answer in answers.items() if isinstance(answer, Basis)}


def _extract(
    extractor: Extractor, texts: Mapping[str, str], claims: Mapping[str, Claim], findings: StudyRows, whose: str
) -> Evidence:
    """Without the claims that the extractor failed on."""
    found = extractor.extract([(text, claims[key].text) for key, text in texts.items()], f"Extracting {whose} evidence")
    results = dict(zip(texts, found, strict=True))
    findings.failures += [(key, r.cause) for key, r in results.items() if isinstance(r, Failure) and not r.final]
    return {claim_id: result for claim_id, result in results.items() if isinstance(result, list)}


def _match(
    metric: Metric, model: str, wanted: Evidence, given: Evidence
) -> tuple[dict[str, float], list[EvidenceMatch]]:
    from factpipe.scoring.matching import match_evidence

    scores, matches = {}, []
    matrices = metric.similarities([(wanted[claim_id], sentences) for claim_id, sentences in given.items()])
    for (claim_id, sentences), matrix in zip(given.items(), matrices, strict=True):
        scores[claim_id], pairs = match_evidence(matrix)
        matches += [
            EvidenceMatch(
                claim_id=claim_id,
                model=model,
                metric=metric.name,
                oracle_sentence=wanted[claim_id][row],
                generated_sentence=sentences[column],
                similarity=matrix[row, column],
            )
            for row, column in pairs
        ]
    return scores, matches


def _score(
    subject: StudiedClaim,
    model: str,
    metric: str,
    scores: Mapping[str, float],
    wanted: Evidence,
    given: Evidence,
    articles: Mapping[str, Article],
) -> ContaminationScore:
    claim_id = subject.claim.claim_id
    return ContaminationScore(
        claim_id=claim_id,
        model=model,
        metric=metric,
        language=subject.claim.language,
        domain=subject.claim.domain,
        score=scores.get(claim_id),
        status="scored" if claim_id in scores else "unscorable" if wanted.get(claim_id) == [] else "unknown",
        truncated=claim_id in articles and articles[claim_id].outcome == "truncated",
        oracle_kind=subject.oracle_kind,
        oracle_size=len(wanted.get(claim_id, ())),
        generated_size=len(given.get(claim_id, ())),
    )


def extractors_for(context: RunContext) -> list[Extractor]:
    names = dict.fromkeys(context.config.contamination.extractors)
    return [Extractor(name, context.client(None if name == SENTENCES else name)) for name in names]


@once_per_run
def study_for(context: RunContext) -> ContaminationStudy:
    own, gateway = context.config.contamination, context.gateway
    metrics: list[Metric] = [MeteorMetric.best_available(), *(CosineMetric(name, gateway) for name in own.embedders)]
    prompt = context.prompt("article")
    return ContaminationStudy(gateway, prompt, metrics, extractors_for(context), context.client(own.judge))
