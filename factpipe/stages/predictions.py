"""`model_predictions`: each system's answer to each test claim."""

from collections.abc import Iterator, Sequence
from functools import cache, partial

from factpipe.curation.claims import pass_through
from factpipe.evidence.library import embedder_of
from factpipe.models.messages import NOT_ASKED
from factpipe.schema.records.benchmark import Claim, Pair
from factpipe.schema.records.explanations import TraceRow
from factpipe.schema.records.results import Prediction
from factpipe.schema.tables import CLAIMS, PREDICTIONS, TRACES, WEB_PAGES
from factpipe.schema.vocabulary import Domain
from factpipe.stages.evidence import Libraries, library_entries
from factpipe.stages.pairs import language_candidates
from factpipe.stages.plan import CANDIDATES_KEY, INFLUENCE_KEY, RAW, Job, Step, Survey, by_part
from factpipe.stages.questions import pose
from factpipe.systems.base import Answer, Baseline, Checker, System
from factpipe.systems.fitting import run_baseline
from factpipe.util.hashing import hash_value
from factpipe.util.progress import log
from factpipe.warehouse.manifest import SliceKey
from factpipe.warehouse.store import Output, Tables

_VERSION = 1


def _plan(survey: Survey) -> Iterator[Job]:
    recipes = {name: system.recipe() | {"labels": survey.labels} for name, system in survey.project.systems.items()}
    for domain, claims in survey.by_domain("extracted_claims").items():
        library, weighed = library_entries(survey, domain), survey.current.get(INFLUENCE_KEY)
        for name, system in survey.project.systems.items() if claims.facts["test"] else ():
            key = SliceKey("model_predictions", survey.language, domain, name)
            if isinstance(system, Baseline) and survey.source.strategy == "published":
                yield Job.of(key, _VERSION, [claims, survey.current[CANDIDATES_KEY]], **recipes[name])
            elif not system.needs_evidence and not system.takes_images:
                yield Job.of(key, _VERSION, [claims], **recipes[name])
            elif (library or not system.needs_evidence) and (weighed or not system.needs_influence):
                inputs = [claims, survey.need("filtered_pairs", domain), *(library if system.needs_evidence else [])]
                inputs += [survey.current[RAW]] if system.takes_images else []
                inputs += [weighed] if weighed and system.needs_influence else []
                yield Job.of(key, _VERSION, inputs, **recipes[name])


def _build(survey: Survey, jobs: Sequence[Job]) -> Iterator[tuple[Job, Output]]:
    libraries, tested = Libraries(survey), cache(survey.test_claims)
    fitting_set = cache(partial(_fitting_set, survey))
    for name, grouped in by_part(jobs):
        system, due = survey.project.systems[name], []
        for job in grouped:
            if lack := _lack_of_evidence(survey, system, tested(job.key.domain)):
                yield job, Output({PREDICTIONS: []}, facts={"skipped": f"it needs evidence, and {lack}"})
            else:
                due.append(job)
        if isinstance(system, Baseline):
            # Published data was not split by domain, so a baseline is fitted on its whole language, built or not.
            domains = [None] if survey.source.strategy == "published" else [job.key.domain for job in due]
            answers = {k: a for domain in domains for k, a in run_baseline(system, fitting_set(domain)).items()}
        else:
            assert isinstance(system, Checker)
            answers = _check(survey, system, [claim for job in due for claim in tested(job.key.domain)], libraries)
        for job in due:
            yield job, _output(system, tested(job.key.domain), answers)


def _fitting_set(survey: Survey, domain: Domain | None) -> list[Claim]:
    if domain:
        return survey.store.read(CLAIMS, survey.need("extracted_claims", domain))
    pairs = [Pair(**dict(candidate), domain="other") for candidate in language_candidates(survey)]
    return pass_through(pairs, survey.strategy.draft_claims(pairs, lambda *_: []))[0]


def _lack_of_evidence(survey: Survey, system: System, claims: Sequence[Claim]) -> str | None:
    if not system.needs_evidence or system.does_without_evidence:
        return None
    if system.track == "gold":
        pairs = survey.pairs_of(claims).values()
        has_gold = any(claim.gold_evidence for claim in claims) or any(pair.oracle for pair in pairs)
        return None if has_gold else "the claims have no gold evidence"
    readable = library_entries(survey, claims[0].domain)[-1].facts
    if not readable[system.undated] and system.settings.search_in == "library":
        hint = ' (track = "pooled" admits its undated ones)' if readable["all"] else ""
        return f"the library has no dated document{hint}"
    is_undated = system.undated == "none" and not any(claim.date for claim in claims)
    return "no claim has a date that evidence could precede" if is_undated else None


def _check(survey: Survey, system: Checker, claims: Sequence[Claim], libraries: Libraries) -> dict[str, Answer]:
    pairs = survey.pairs_of(claims)
    questions = pose(survey, system, [(claim, pairs[claim.item_id]) for claim in claims], libraries)
    if system.needs_evidence and system.track != "gold" and (embedder := embedder_of(system.retriever)):
        # At once, since the searches that follow would each embed their one query.
        survey.project.gateway.embed(embedder, [claim.text for claim in claims], "Embedding queries")
    answers = system.check(questions, survey.labels)
    if cut_off := sum(answer.outcome == "truncated" for answer in answers):
        log.warning("%d answers hit a limit and count as wrong. See systems.%s.max_tokens.", cut_off, system.name)
    for claim, question, answer in zip(claims, questions, answers, strict=True):
        # An agent that chose not to look was still not kept from looking.
        answer.trace.images_unseen = len(question.images) < len(pairs[claim.item_id].images)
    return {claim.claim_id: answer for claim, answer in zip(claims, answers, strict=True)}


def _output(system: System, claims: Sequence[Claim], answers: dict[str, Answer]) -> Output:
    given = [(claim, answers[claim.claim_id]) for claim in claims if claim.claim_id in answers]
    rows = [_prediction(system, claim, answer) for claim, answer in given]
    steps = [
        TraceRow(claim_id=claim.claim_id, system=system.name, step=number, **vars(move))
        for claim, answer in given
        for number, move in enumerate(answer.trace.steps, start=1)
    ]
    failures = [row.answer or "" for row in rows if row.outcome == "error"]
    pages = {page.evidence_id: page for _, answer in given for page in answer.trace.web_pages}
    tables: Tables = {PREDICTIONS: rows, TRACES: steps, WEB_PAGES: list(pages.values())}
    facts = {"explained": system.explains}
    return Output(tables, len(claims), len(rows), facts=facts, failures=failures)


def _prediction(system: System, claim: Claim, answer: Answer) -> Prediction:
    # In a dry run, so that the judge's calls are counted too.
    assumed = (
        hash_value([system.name, claim.claim_id]) * 4 if (answer.outcome, answer.text) == ("error", NOT_ASKED) else None
    )
    return Prediction(
        claim_id=claim.claim_id,
        system=system.name,
        language=claim.language,
        domain=claim.domain,
        verdict=answer.verdict,
        outcome=answer.outcome,
        answer=answer.text,
        explanation=answer.explanation or assumed,
        images_unseen=answer.trace.images_unseen,
        evidence_ids=answer.trace.evidence_ids,
        served_model=answer.trace.served_model,
        cited_urls=list(answer.cited_urls),
        consulted_urls=list(answer.consulted_urls),
        leaked_urls=list(answer.leaked_urls),
        usd=answer.trace.usd,
        seconds=answer.trace.seconds,
        **answer.trace.tokens,
    )


STEPS = [Step("model_predictions", _plan, _build)]
