"""`model_predictions`: each system's answer to each test claim."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from factpipe.evidence.library import Embargo, Library
from factpipe.progress import log
from factpipe.records.benchmark import Claim, Document, Pair
from factpipe.records.results import Prediction
from factpipe.stages.evidence import open_library
from factpipe.stages.plan import Job, Step, Survey
from factpipe.systems.base import Answer, Baseline, Checker, Question
from factpipe.systems.fitting import run_baseline
from factpipe.tables import CLAIMS, PAIRS, PREDICTIONS
from factpipe.vocabulary import Track
from factpipe.warehouse.manifest import SliceKey
from factpipe.warehouse.store import Output

_VERSION = 1


def _plan(survey: Survey) -> Iterator[Job]:
    library = survey.entry("evidence_library")
    recipes = {name: system.recipe() for name, system in survey.project.systems.items()}
    for domain, claims in survey.by_domain("extracted_claims").items():
        for name, system in survey.project.systems.items() if claims.facts["test"] else ():
            key = SliceKey("model_predictions", survey.language, domain, name)
            if not system.needs_evidence:
                yield Job.of(key, _VERSION, [claims], **recipes[name])
            elif library:
                yield Job.of(key, _VERSION, [claims, survey.need("filtered_pairs", domain), library], **recipes[name])


def _build(survey: Survey, jobs: Sequence[Job]) -> Iterator[tuple[Job, Output]]:
    for name, grouped in groupby(sorted(jobs, key=lambda job: job.key.part or ""), lambda job: job.key.part or ""):
        system, own_jobs = survey.project.systems[name], list(grouped)
        if system.needs_evidence and not survey.need("evidence_library").facts["dated"]:
            skipped = {"skipped": "it needs evidence, and the library has no dated document"}
            yield from ((job, Output({PREDICTIONS: []}, facts=skipped)) for job in own_jobs)
            continue
        slices = [survey.store.read(CLAIMS, survey.need("extracted_claims", job.key.domain)) for job in own_jobs]
        if isinstance(system, Baseline):
            answers = {key: answer for claims in slices for key, answer in run_baseline(system, claims).items()}
        else:
            assert isinstance(system, Checker)
            answers = _check(survey, system, [claim for claims in slices for claim in claims if claim.split == "test"])
        for job, claims in zip(own_jobs, slices, strict=True):
            yield job, _output(name, [claim for claim in claims if claim.split == "test"], answers)


def _check(survey: Survey, system: Checker, claims: Sequence[Claim]) -> dict[str, Answer]:
    library = open_library(survey) if system.needs_evidence else None
    pairs = {p.item_id: p for p in survey.store.read(PAIRS, *survey.by_domain("filtered_pairs").values())}
    questions = [_question(claim, pairs[claim.item_id], library, system.track) for claim in claims]
    answers = system.check(questions, survey.source.labels)
    if cut_off := sum(answer.outcome == "truncated" for answer in answers):
        log.warning(
            "%d answers hit the token limit and count as wrong. See systems.%s.max_tokens.", cut_off, system.name
        )
    return {claim.claim_id: answer for claim, answer in zip(claims, answers, strict=True)}


def _question(claim: Claim, pair: Pair, library: Library | None, track: Track) -> Question:
    embargo = Embargo(claim.date, pair.post_id, pair.withheld)

    def search(query: str, count: int) -> list[Document]:
        return library.search(query, embargo, count) if library else []

    leads = [url for url in claim.evidence_urls if track == "guided" and not embargo.covers_url(url)]
    return Question(claim.text, claim.date, claim.language, search, leads)


def _output(system: str, claims: Sequence[Claim], answers: dict[str, Answer]) -> Output:
    rows = [
        Prediction(
            claim_id=claim.claim_id,
            system=system,
            language=claim.language,
            domain=claim.domain,
            verdict=answer.verdict,
            outcome=answer.outcome,
            answer=answer.text,
            evidence_ids=answer.evidence_ids,
            served_model=answer.served_model,
            cited_urls=list(answer.cited_urls),
            consulted_urls=list(answer.consulted_urls),
            leaked_urls=list(answer.leaked_urls),
            usd=answer.usd,
            seconds=answer.seconds,
        )
        for claim in claims
        if (answer := answers.get(claim.claim_id))
    ]
    failures = [row.answer or "" for row in rows if row.outcome == "error"]
    return Output({PREDICTIONS: rows}, len(claims), len(rows), failures=failures)


STEPS = [Step("model_predictions", _plan, _build)]
