"""`extracted_claims`: standalone labelled claims, split into train and test."""

from collections.abc import Iterator, Sequence

from factpipe.curation.claims import assemble_claims
from factpipe.stages.failures import failed_rows, retried
from factpipe.stages.plan import Job, Step, Survey
from factpipe.tables import CLAIMS, DROPPED, FAILURES, PAIRS
from factpipe.warehouse.manifest import SliceKey
from factpipe.warehouse.store import Output, Tables

_VERSION = 1


def _plan(survey: Survey) -> Iterator[Job]:
    for domain, pairs in survey.by_domain("filtered_pairs").items():
        key = SliceKey("extracted_claims", survey.language, domain)
        yield Job.of(key, _VERSION, [pairs], **survey.project.curator.claim_recipe())


def _build(survey: Survey, jobs: Sequence[Job]) -> Iterator[tuple[Job, Output]]:
    slices = [survey.store.read(PAIRS, survey.need("filtered_pairs", job.key.domain)) for job in jobs]
    everything = [pair for pairs in slices for pair in pairs]
    drafted = survey.project.curator.draft_claims(everything)
    all_failed, drafts = failed_rows("extracted_claims", everything, drafted), iter(drafted)
    for job, pairs in zip(jobs, slices, strict=True):
        claims, dropped = assemble_claims(pairs, [next(drafts) for _ in pairs])
        failed = [row for row in all_failed if row.domain == job.key.domain]
        facts = {"test": sum(claim.split == "test" for claim in claims)}
        kept = len({claim.item_id for claim in claims})
        tables: Tables = {CLAIMS: claims, DROPPED: dropped, FAILURES: failed}
        yield job, Output(tables, len(pairs), kept, facts=facts, failures=retried(failed))


STEPS = [Step("extracted_claims", _plan, _build)]
