"""`extracted_claims`: standalone labelled claims, split into train and test."""

from collections.abc import Iterator, Sequence
from functools import partial

from factpipe.curation.claims import assemble_claims, pass_through
from factpipe.evidence.bm25 import build_index
from factpipe.evidence.library import Embargo, Library
from factpipe.evidence.web.gather import without_copies
from factpipe.evidence.window import EVERYTHING
from factpipe.models.structured import Failure
from factpipe.schema.records.benchmark import Document
from factpipe.schema.tables import CLAIM_EVIDENCE, CLAIMS, DROPPED, EVIDENCE, FAILURES, PAIRS
from factpipe.stages.evidence import landed_documents
from factpipe.stages.failures import failed_rows, retried
from factpipe.stages.plan import RAW, Job, Step, Survey
from factpipe.warehouse.manifest import SliceKey
from factpipe.warehouse.store import Output, Tables

_VERSION = 1


def _plan(survey: Survey) -> Iterator[Job]:
    for domain, pairs in survey.by_domain("filtered_pairs").items():
        project, inputs, settings = survey.project, [pairs], survey.strategy.claim_recipe()
        if survey.strategy.reads_evidence:
            inputs.append(survey.current[RAW])
            settings["web"] = project.searcher and [project.searcher.recipe(), project.crawler.recipe()]
            settings["blocked"] = list(project.blocklist.sites)
        yield Job.of(SliceKey("extracted_claims", survey.language, domain), _VERSION, inputs, **settings)


def _find_evidence(survey: Survey, queries: Sequence[str], count: int) -> list[list[Document] | Failure]:
    """For the curator, who may read any date: the best of the supplied documents and the web's."""
    project = survey.project
    results = project.gatherer(survey.language).search(queries, "Searching for evidence")
    found = without_copies(
        (d for documents in results.values() if isinstance(documents, list) for d in documents), set()
    )
    documents = landed_documents(survey).vstack(EVIDENCE.frame(found))
    with project.home.scratch() as scratch:
        build_index(documents, scratch / "bm25")
        library = Library(documents, scratch / "bm25", project.blocklist, project.gateway)
        best = library.search_all([(query, Embargo(EVERYTHING)) for query in queries], count)
    return [failed if isinstance(failed := results[q], Failure) else own for q, own in zip(queries, best, strict=True)]


def _build(survey: Survey, jobs: Sequence[Job]) -> Iterator[tuple[Job, Output]]:
    slices = [survey.store.read(PAIRS, survey.need("filtered_pairs", job.key.domain)) for job in jobs]
    everything = [pair for pairs in slices for pair in pairs]
    drafted = survey.strategy.draft_claims(everything, partial(_find_evidence, survey))
    all_failed, drafts = failed_rows("extracted_claims", everything, drafted), iter(drafted)
    for job, pairs in zip(jobs, slices, strict=True):
        own = [next(drafts) for _ in pairs]
        claims, dropped = (pass_through if survey.strategy.keeps_split else assemble_claims)(pairs, own)
        failed = [row for row in all_failed if row.domain == job.key.domain]
        gold = {d.evidence_id: d for each in own if isinstance(each, list) for draft in each for d in draft.evidence}
        tested = [claim for claim in claims if claim.split == "test"]
        facts = {
            "test": len(tested),
            "test_with_evidence": sum(bool(c.gold_evidence or c.evidence_urls) for c in tested),
        }
        tables: Tables = {CLAIMS: claims, DROPPED: dropped, FAILURES: failed, CLAIM_EVIDENCE: list(gold.values())}
        yield job, Output(tables, len(pairs), len({c.item_id for c in claims}), facts=facts, failures=retried(failed))


STEPS = [Step("extracted_claims", _plan, _build)]
