"""`retrieval_scores`: how much of each test claim's gold evidence a retriever finds."""

from collections.abc import Iterator, Sequence

from factpipe.evidence.library import Embargo, embedder_of
from factpipe.evidence.window import EVERYTHING, Window
from factpipe.records.benchmark import Document
from factpipe.records.results import Recall
from factpipe.scoring.recall import recall_at
from factpipe.stages.evidence import Libraries, library_entries
from factpipe.stages.plan import Job, Step, Survey
from factpipe.tables import RECALLS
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


def _build(survey: Survey, jobs: Sequence[Job]) -> Iterator[tuple[Job, Output]]:
    libraries = Libraries(survey)
    for job in jobs:
        library, retriever, rows = libraries.of(job.key.domain), job.key.part or "", []
        tested = survey.test_claims(job.key.domain)
        claims = [(claim, gold) for claim in tested if (gold := set(_pages(library.gold(claim))))]
        for with_dates in (False, True) if claims else ():
            queries = [(c.text, Embargo(Window.until(c.date, "all") if with_dates else EVERYTHING)) for c, _ in claims]
            for (claim, gold), found in zip(claims, library.search_all(queries, max(_DEPTHS), retriever), strict=True):
                shares = {f"r{depth}": recall_at(_pages(found), gold, depth) for depth in _DEPTHS}
                where = {"claim_id": claim.claim_id, "language": claim.language, "domain": claim.domain}
                rows.append(Recall(**where, retriever=retriever, with_dates=with_dates, **shares))
        yield job, Output({RECALLS: rows})


STEPS = [Step("retrieval_scores", _plan, _build)]
