"""`retrieval_scores`: how much of each test claim's gold evidence a retriever finds."""

from collections.abc import Iterator, Sequence

from factpipe.evidence.library import Embargo, Library, embedder_of
from factpipe.evidence.window import EVERYTHING, Window
from factpipe.schema.records.benchmark import Claim, Document
from factpipe.schema.records.results import Recall
from factpipe.schema.tables import RECALLS
from factpipe.scoring.recall import recall_at
from factpipe.stages.evidence import Libraries, library_entries
from factpipe.stages.plan import Job, Step, Survey
from factpipe.warehouse.manifest import SliceKey
from factpipe.warehouse.store import Output

_VERSION = 1
_DEPTHS = (1, 2, 3, 5)


def _plan(survey: Survey) -> Iterator[Job]:
    project = survey.project
    for domain, claims in survey.by_domain("extracted_claims").items():
        library = library_entries(survey, domain) if claims.facts["test_with_evidence"] else []
        for retriever in dict.fromkeys(project.config.retrieval.scored) if library else ():
            embedder = embedder_of(retriever)
            settings = {
                "embedder": embedder and project.gateway.fingerprint(embedder),
                "blocked": list(project.blocklist.sites),
            }
            yield Job.of(
                SliceKey("retrieval_scores", survey.language, domain, retriever),
                _VERSION,
                [claims, *library],
                **settings,
            )


def _pages(documents: Sequence[Document]) -> list[str]:
    """Any passage of a cited page counts as finding it."""
    return [document.page_id or document.evidence_id for document in documents]


def _rankings(library: Library, claims: Sequence[Claim], retriever: str) -> list[list[list[Document]]]:
    """Each claim's results from the whole library, and from what is not dated after it."""
    whole = library.search_all([(claim.text, Embargo(EVERYTHING)) for claim in claims], max(_DEPTHS), retriever)
    windows = [Window.until(claim.date, "all") for claim in claims]
    # Results that are all in time are the best of those in time too, unless they were fused by their ranks.
    is_fused = retriever.startswith("hybrid")
    again = [n for n, found in enumerate(whole) if is_fused or not all(map(windows[n].admits, found))]
    queries = [(claims[n].text, Embargo(windows[n])) for n in again]
    in_time = dict(zip(again, library.search_all(queries, max(_DEPTHS), retriever), strict=True))
    return [whole, [in_time.get(n, found) for n, found in enumerate(whole)]]


def _build(survey: Survey, jobs: Sequence[Job]) -> Iterator[tuple[Job, Output]]:
    libraries = Libraries(survey)
    for job in jobs:
        library, retriever, rows = libraries.of(job.key.domain), job.key.part or "", []
        tested = survey.test_claims(job.key.domain)
        claims = [(claim, gold) for claim in tested if (gold := set(_pages(library.gold(claim))))]
        rankings = _rankings(library, [claim for claim, _ in claims], retriever) if claims else ()
        for with_dates, results in enumerate(rankings):
            for (claim, gold), found in zip(claims, results, strict=True):
                shares = {f"r{depth}": recall_at(_pages(found), gold, depth) for depth in _DEPTHS}
                where = {"claim_id": claim.claim_id, "language": claim.language, "domain": claim.domain}
                rows.append(Recall(**where, retriever=retriever, with_dates=with_dates, **shares))
        yield job, Output({RECALLS: rows})


STEPS = [Step("retrieval_scores", _plan, _build)]
