"""`evidence_library`: a language's documents and their search index, and what each domain's claims add to them.

The additions are stored per domain, so that building one more domain changes no other's library.
"""

from collections.abc import Iterator, Sequence

import polars as pl

from factpipe.evidence.bm25 import build_index
from factpipe.evidence.library import Library
from factpipe.evidence.variants import variant_queries
from factpipe.evidence.web.gather import WebGatherer, without_copies
from factpipe.models.structured import Failure
from factpipe.schema.records.benchmark import Claim, Document
from factpipe.schema.tables import CLAIM_EVIDENCE, EVIDENCE, PAGES, SOURCE_EVIDENCE, SUPPLIED_EVIDENCE
from factpipe.schema.vocabulary import Domain
from factpipe.stages.pairs import language_candidates
from factpipe.stages.plan import CANDIDATES_KEY, RAW, Job, Step, Survey
from factpipe.util.errors import InputError
from factpipe.util.text.language import UNDETERMINED
from factpipe.warehouse.manifest import Entry, SliceKey
from factpipe.warehouse.store import Output, Tables

_VERSION = 1


def landed_documents(survey: Survey) -> pl.DataFrame:
    """The user's and the data set's, in this language."""
    tables = (survey.store.scan(table, survey.current[RAW]) for table in (SUPPLIED_EVIDENCE, SOURCE_EVIDENCE))
    return pl.concat(tables).filter(pl.col("language").is_in([survey.language, UNDETERMINED])).collect()


def _plan_shared(survey: Survey) -> Iterator[Job]:
    inputs = [survey.current[RAW], survey.current[CANDIDATES_KEY]]
    yield Job.of(SliceKey("evidence_library", survey.language), _VERSION, inputs)


def _build_shared(survey: Survey, jobs: Sequence[Job]) -> Iterator[tuple[Job, Output]]:
    documents = pl.concat(
        [landed_documents(survey), EVIDENCE.frame(survey.source.documents(language_candidates(survey)))]
    )
    for evidence_id in documents.filter(pl.col("evidence_id").is_duplicated())["evidence_id"]:
        raise InputError(f'The evidence file uses the id "{evidence_id}", which is one of the source\'s. Rename it.')
    yield from _indexed(survey, jobs[0], documents, {EVIDENCE: documents})


def _indexed(
    survey: Survey, job: Job, searchable: pl.DataFrame, tables: Tables, failures: Sequence[str] = ()
) -> Iterator[tuple[Job, Output]]:
    dated, own = pl.col("known_by").is_not_null(), pl.col("origin") == "dataset"
    # By the undated documents that a system may read: see `Window`.
    facts = {"none": searchable.select(dated.sum()).item(), "all": len(searchable)}
    facts["foreign"] = searchable.select((dated | ~own).sum()).item()
    with survey.project.home.scratch() as scratch:
        build_index(searchable, scratch / "bm25")
        yield job, Output(tables, folders={"bm25": scratch / "bm25"}, facts=facts, failures=failures)


def _has_additions(survey: Survey, claims: Entry) -> bool:
    config = survey.project.config
    return bool(claims.facts["test"]) and (
        config.crawl.enabled or config.search.expand or claims.rows(CLAIM_EVIDENCE.name) > 0
    )


def _plan_additions(survey: Survey) -> Iterator[Job]:
    project, shared = survey.project, survey.entry("evidence_library")
    searcher = project.searcher if project.config.search.expand else None
    for domain, claims in survey.by_domain("extracted_claims").items():
        if shared and _has_additions(survey, claims):
            yield Job.of(
                SliceKey("evidence_library", survey.language, domain),
                _VERSION,
                [shared, claims],
                crawl=project.crawler.recipe(),
                search=searcher and searcher.recipe(),
                variants=searcher and project.client and project.client.recipe("claim_variants"),
                blocked=list(project.blocklist.sites),
            )


def _build_additions(survey: Survey, jobs: Sequence[Job]) -> Iterator[tuple[Job, Output]]:
    shared = survey.store.scan(EVIDENCE, survey.need("evidence_library")).collect()
    for job in jobs:
        entry, web = survey.need("extracted_claims", job.key.domain), survey.project.gatherer(survey.language)
        claims = survey.test_claims(job.key.domain)
        found = survey.store.read(CLAIM_EVIDENCE, entry)
        found += web.cited({url: claim.date for claim in claims for url in claim.evidence_urls})
        found += _expansion(survey, claims, web) if survey.project.config.search.expand else []
        distinct = without_copies(found, {evidence_id for claim in claims for evidence_id in claim.gold_evidence})
        added = EVIDENCE.frame(distinct).join(shared, on="evidence_id", how="anti", maintain_order="left")
        tables: Tables = {EVIDENCE: added, PAGES: list(web.pages.values())}
        yield from _indexed(survey, job, pl.concat([shared, added]), tables, web.failures)


def _expansion(survey: Survey, claims: Sequence[Claim], web: WebGatherer) -> list[Document]:
    variants = variant_queries(claims, survey.project.client) if survey.project.client else []
    queries = [
        *(claim.text for claim in claims),
        *(query for own in variants if isinstance(own, list) for query in own),
    ]
    results = list(web.search(queries, "Expanding the library").values())
    web.failures += [r.cause for r in (*variants, *results) if isinstance(r, Failure) and not r.final]
    return [document for documents in results if isinstance(documents, list) for document in documents]


def library_entries(survey: Survey, domain: Domain | None) -> list[Entry]:
    """The slices that make up a domain's library, the last with its index. Empty unless all are current."""
    entries = [survey.entry("evidence_library")]
    if _has_additions(survey, survey.need("extracted_claims", domain)):
        entries.append(survey.entry("evidence_library", domain))
    return [entry for entry in entries if entry] if all(entries) else []


def open_library(survey: Survey, entries: Sequence[Entry]) -> Library:
    documents, index = (
        survey.store.scan(EVIDENCE, *entries).collect(),
        survey.store.folder / entries[-1].folders["bm25"],
    )
    return Library(documents, index, survey.project.blocklist, survey.project.gateway)


class Libraries:
    """Domains that add nothing share one library, and with it its embeddings."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._open: dict[SliceKey, Library] = {}

    def of(self, domain: Domain | None) -> Library:
        entries = library_entries(self._survey, domain)
        if entries[-1].key not in self._open:
            self._open[entries[-1].key] = open_library(self._survey, entries)
        return self._open[entries[-1].key]


STEPS = [
    Step("evidence_library", _plan_shared, _build_shared),
    Step("evidence_library", _plan_additions, _build_additions),
]
