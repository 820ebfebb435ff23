"""`model_predictions`: each system's answer to each test claim."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from factpipe.curation.claims import pass_through
from factpipe.evidence.library import Embargo, embedder_of
from factpipe.evidence.window import Window
from factpipe.progress import log
from factpipe.records.benchmark import Claim, Document, Pair
from factpipe.records.results import Prediction
from factpipe.stages.evidence import Libraries, library_entries
from factpipe.stages.pairs import language_candidates
from factpipe.stages.plan import CANDIDATES_KEY, Job, Step, Survey
from factpipe.systems.base import Answer, Baseline, Checker, Question, System
from factpipe.systems.fitting import run_baseline
from factpipe.tables import CLAIMS, PAIRS, PREDICTIONS
from factpipe.warehouse.manifest import SliceKey
from factpipe.warehouse.store import Output

_VERSION = 1


def _plan(survey: Survey) -> Iterator[Job]:
    recipes = {name: system.recipe() | {"labels": survey.labels} for name, system in survey.project.systems.items()}
    for domain, claims in survey.by_domain("extracted_claims").items():
        library = library_entries(survey, domain)
        for name, system in survey.project.systems.items() if claims.facts["test"] else ():
            key = SliceKey("model_predictions", survey.language, domain, name)
            if isinstance(system, Baseline) and survey.source.treatment == "published":
                yield Job.of(key, _VERSION, [claims, survey.current[CANDIDATES_KEY]], **recipes[name])
            elif not system.needs_evidence:
                yield Job.of(key, _VERSION, [claims], **recipes[name])
            elif library:
                yield Job.of(key, _VERSION, [claims, survey.need("filtered_pairs", domain), *library], **recipes[name])


def _build(survey: Survey, jobs: Sequence[Job]) -> Iterator[tuple[Job, Output]]:
    libraries = Libraries(survey)
    for name, grouped in groupby(sorted(jobs, key=lambda job: job.key.part or ""), lambda job: job.key.part or ""):
        system, slices = survey.project.systems[name], []
        for job in grouped:
            claims = survey.store.read(CLAIMS, survey.need("extracted_claims", job.key.domain))
            if lack := _lack_of_evidence(survey, system, claims):
                yield job, Output({PREDICTIONS: []}, facts={"skipped": f"it needs evidence, and {lack}"})
            else:
                slices.append((job, claims))
        if isinstance(system, Baseline):
            sets = _fitting_sets(survey, [claims for _, claims in slices])
            answers = {key: answer for claims in sets for key, answer in run_baseline(system, claims).items()}
        else:
            assert isinstance(system, Checker)
            answers = _check(
                survey, system, [c for _, claims in slices for c in claims if c.split == "test"], libraries
            )
        for job, claims in slices:
            yield job, _output(name, [claim for claim in claims if claim.split == "test"], answers)


def _fitting_sets(survey: Survey, slices: list[list[Claim]]) -> list[list[Claim]]:
    """Published data was not split by domain, so a baseline is fitted on its whole language, built or not."""
    if survey.source.treatment != "published":
        return slices
    pairs = [Pair(**dict(candidate), domain="other") for candidate in language_candidates(survey)]
    return [pass_through(pairs, survey.treatment.draft_claims(pairs, lambda *_: []))[0]]


def _lack_of_evidence(survey: Survey, system: System, claims: Sequence[Claim]) -> str | None:
    if not system.needs_evidence:
        return None
    if system.track == "gold":
        pairs = survey.store.read(PAIRS, survey.need("filtered_pairs", claims[0].domain))
        has_gold = any(claim.gold_evidence for claim in claims) or any(pair.oracle for pair in pairs)
        return None if has_gold else "the claims have no gold evidence"
    readable = library_entries(survey, claims[0].domain)[-1].facts
    if not readable[system.undated]:
        hint = ' (track = "pooled" admits its undated ones)' if readable["all"] else ""
        return f"the library has no dated document{hint}"
    is_undated = system.undated == "none" and not any(claim.date for claim in claims)
    return "no claim has a date that evidence could precede" if is_undated else None


def _check(survey: Survey, system: Checker, claims: Sequence[Claim], libraries: Libraries) -> dict[str, Answer]:
    pairs = {p.item_id: p for p in survey.store.read(PAIRS, *survey.by_domain("filtered_pairs").values())}
    questions = [_question(claim, pairs[claim.item_id], libraries, system) for claim in claims]
    if system.needs_evidence and system.track != "gold" and (embedder := embedder_of(system.retriever)):
        # At once, since the searches that follow would each embed their one query.
        survey.project.gateway.embed(embedder, [claim.text for claim in claims], "Embedding queries")
    answers = system.check(questions, survey.labels)
    if cut_off := sum(answer.outcome == "truncated" for answer in answers):
        log.warning(
            "%d answers hit the token limit and count as wrong. See systems.%s.max_tokens.", cut_off, system.name
        )
    return {claim.claim_id: answer for claim, answer in zip(claims, answers, strict=True)}


def _question(claim: Claim, pair: Pair, libraries: Libraries, system: System) -> Question:
    window = Window.until(claim.date, system.undated)
    embargo = Embargo(window, pair.post_id, pair.withheld, pair.review_url, pooled=system.track == "pooled")

    def search(query: str, count: int) -> list[Document]:
        library = libraries.of(claim.domain)
        if system.track != "gold":
            return library.search(query, embargo, count, system.retriever)
        where = {"evidence_id": f"oracle-{claim.item_id}", "language": claim.language, "origin": "dataset"}
        return library.gold(claim) or ([Document(**where, text=pair.oracle)] if pair.oracle else [])

    leads = [url for url in claim.evidence_urls if system.track == "guided" and not embargo.covers_url(url)]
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
