"""`evidence_library`: a language's documents and their search index."""

from collections.abc import Iterator, Sequence

import polars as pl

from factpipe.errors import InputError
from factpipe.evidence.bm25 import build_index
from factpipe.evidence.library import Library
from factpipe.stages.pairs import language_candidates
from factpipe.stages.plan import CANDIDATES_KEY, RAW, Job, Step, Survey
from factpipe.tables import EVIDENCE, SUPPLIED_EVIDENCE
from factpipe.vocabulary import UNDETERMINED
from factpipe.warehouse.manifest import SliceKey
from factpipe.warehouse.store import Output

_VERSION = 1


def _plan(survey: Survey) -> Iterator[Job]:
    inputs = [survey.current[RAW], survey.current[CANDIDATES_KEY]]
    yield Job.of(SliceKey("evidence_library", survey.language), _VERSION, inputs)


def _build(survey: Survey, jobs: Sequence[Job]) -> Iterator[tuple[Job, Output]]:
    readable = pl.col("language").is_in([survey.language, UNDETERMINED])
    supplied = survey.store.read(SUPPLIED_EVIDENCE, survey.current[RAW], where=readable)
    own = survey.source.documents(language_candidates(survey))
    for evidence_id in {document.evidence_id for document in own} & {d.evidence_id for d in supplied}:
        raise InputError(f'The evidence file uses the id "{evidence_id}", which is one of the source\'s. Rename it.')
    documents = sorted([*supplied, *own], key=lambda document: document.evidence_id)
    facts = {"dated": sum(document.known_by is not None for document in documents)}
    with survey.project.home.scratch() as scratch:
        build_index(documents, scratch / "bm25")
        yield jobs[0], Output({EVIDENCE: documents}, folders={"bm25": scratch / "bm25"}, facts=facts)


def open_library(survey: Survey) -> Library:
    entry = survey.need("evidence_library")
    return Library(survey.store.scan(EVIDENCE, entry).collect(), survey.store.folder / entry.folders["bm25"])


STEPS = [Step("evidence_library", _plan, _build)]
