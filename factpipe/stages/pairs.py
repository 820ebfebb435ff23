"""`filtered_pairs`: a domain for every candidate of a language, then each domain's pairs."""

from collections.abc import Iterator, Sequence

import polars as pl

from factpipe.records import Candidate, Dropped, Pair
from factpipe.sources.base import Context
from factpipe.stages.plan import CANDIDATES_KEY, RAW, Job, Step, Survey
from factpipe.tables import CANDIDATES, DROPPED, ITEM_DOMAINS, PAIRS
from factpipe.vocabulary import DOMAINS, UNDETERMINED
from factpipe.warehouse.manifest import SliceKey
from factpipe.warehouse.store import Output

_DOMAINS_VERSION = 1
_PAIRS_VERSION = 1


def language_candidates(survey: Survey) -> list[Candidate]:
    return survey.store.read(CANDIDATES, survey.current[CANDIDATES_KEY], where=pl.col("language") == survey.language)


def _plan_domains(survey: Survey) -> Iterator[Job]:
    key = SliceKey("filtered_pairs", survey.language)
    yield Job.of(key, _DOMAINS_VERSION, [survey.current[CANDIDATES_KEY]], **survey.project.curator.domain_recipe())


def _assign_domains(survey: Survey, jobs: Sequence[Job]) -> Iterator[tuple[Job, Output]]:
    candidates = language_candidates(survey)
    domains = survey.project.curator.assign_domains(candidates)
    yield jobs[0], Output({ITEM_DOMAINS: domains}, len(candidates), len(domains))


def _plan_pairs(survey: Survey) -> Iterator[Job]:
    if domains := survey.entry("filtered_pairs"):
        inputs = [survey.current[RAW], survey.current[CANDIDATES_KEY], domains]
        for domain in DOMAINS:
            yield Job.of(SliceKey("filtered_pairs", survey.language, domain), _PAIRS_VERSION, inputs)


def _pair(survey: Survey, jobs: Sequence[Job]) -> Iterator[tuple[Job, Output]]:
    candidates = language_candidates(survey)
    domains = {row.item_id: row.domain for row in survey.store.read(ITEM_DOMAINS, survey.need("filtered_pairs"))}
    contexts = survey.source.contexts(survey.store, survey.current[RAW], candidates)
    for job in jobs:
        members = [candidate for candidate in candidates if domains[candidate.item_id] == job.key.domain]
        pairs, dropped = [], []
        for candidate in members:
            item_id, context = candidate.item_id, contexts.get(candidate.item_id)
            if reason := _unpaired(candidate, context):
                where = {"language": candidate.language, "domain": domains[item_id]}
                detail = context and context.language
                dropped.append(Dropped(stage="filtered_pairs", item_id=item_id, reason=reason, detail=detail, **where))
            else:
                pairs.append(Pair(**dict(candidate), domain=domains[item_id], context=context and context.text))
        yield job, Output({PAIRS: pairs, DROPPED: dropped}, len(members), len(pairs))


def _unpaired(candidate: Candidate, context: Context | None) -> str | None:
    if context is None:
        return "no_post"
    if context.language != candidate.language:
        return "post_has_no_words" if context.language == UNDETERMINED else "post_in_other_language"
    return None


STEPS = [Step("filtered_pairs", _plan_domains, _assign_domains), Step("filtered_pairs", _plan_pairs, _pair)]
