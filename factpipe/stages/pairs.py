"""`filtered_pairs`: a domain for every candidate of a language, then each domain's pairs."""

from collections.abc import Iterator, Sequence

import polars as pl

from factpipe.curation.base import Rejection
from factpipe.models.structured import Failure
from factpipe.progress import log
from factpipe.records.benchmark import Candidate, ItemDomain, Pair
from factpipe.sources.base import Context
from factpipe.stages.failures import failed_rows, retried
from factpipe.stages.plan import CANDIDATES_KEY, RAW, Job, Step, Survey
from factpipe.tables import CANDIDATES, DROPPED, FAILURES, ITEM_DOMAINS, PAIRS, POSTS
from factpipe.vocabulary import DOMAINS, UNDETERMINED
from factpipe.warehouse.manifest import SliceKey
from factpipe.warehouse.store import Output, Tables

_DOMAINS_VERSION = 1
_PAIRS_VERSION = 1
POSTS_TO_LOOK_UP = "posts_to_look_up"
"""A fact and not part of the recipe, so that a slice stays current in a shell that has no token."""


def language_candidates(survey: Survey) -> list[Candidate]:
    return survey.store.read(CANDIDATES, survey.current[CANDIDATES_KEY], where=pl.col("language") == survey.language)


def _plan_domains(survey: Survey) -> Iterator[Job]:
    key = SliceKey("filtered_pairs", survey.language)
    yield Job.of(key, _DOMAINS_VERSION, [survey.current[CANDIDATES_KEY]], **survey.project.curator.domain_recipe())


def _assign_domains(survey: Survey, jobs: Sequence[Job]) -> Iterator[tuple[Job, Output]]:
    candidates = language_candidates(survey)
    assigned = survey.project.curator.assign_domains(candidates)
    domains = [row for row in assigned if isinstance(row, ItemDomain)]
    failed = failed_rows("filtered_pairs", candidates, assigned)
    tables: Tables = {ITEM_DOMAINS: domains, FAILURES: failed}
    yield jobs[0], Output(tables, len(candidates), len(domains), failures=retried(failed))


def _plan_pairs(survey: Survey) -> Iterator[Job]:
    if domains := survey.entry("filtered_pairs"):
        inputs = [survey.current[RAW], survey.current[CANDIDATES_KEY], domains]
        for domain in DOMAINS:
            key = SliceKey("filtered_pairs", survey.language, domain)
            yield Job.of(key, _PAIRS_VERSION, inputs, notes_only=_notes_only(survey))


def _notes_only(survey: Survey) -> bool | None:
    """None leaves it to whether there is any post text."""
    curation = survey.project.config.curation
    return curation.notes_only if curation.model else False


def _contexts(survey: Survey, candidates: Sequence[Candidate]) -> dict[str, Context | Rejection | Failure] | None:
    """By item id. None if the notes stand alone."""
    if _notes_only(survey):
        return None
    raw, posts = survey.current[RAW], survey.project.posts
    contexts = dict[str, Context | Rejection | Failure](survey.source.contexts(survey.store, raw, candidates))
    contexts |= posts.look_up([candidate for candidate in candidates if candidate.item_id not in contexts])
    if raw.rows(POSTS.name) or contexts or not candidates:
        return contexts
    reads_notes = _notes_only(survey) is None
    log.warning(
        "There are no posts beside the notes (such as in posts.jsonl) and %s is not set, so %s.",
        posts.settings.token_env,
        "claims are written from the notes alone" if reads_notes else "no note can be paired",
    )
    return None if reads_notes else contexts


def _pair(survey: Survey, jobs: Sequence[Job]) -> Iterator[tuple[Job, Output]]:
    domains = {row.item_id: row.domain for row in survey.store.read(ITEM_DOMAINS, survey.need("filtered_pairs"))}
    wanted = {job.key.domain for job in jobs}
    members = [
        Pair(**dict(candidate), domain=domains[candidate.item_id])
        for candidate in language_candidates(survey)
        if domains.get(candidate.item_id) in wanted
    ]
    contexts = _contexts(survey, members)
    outcomes = [pair if contexts is None else _paired(pair, contexts.get(pair.item_id)) for pair in members]
    all_failed = failed_rows("filtered_pairs", members, outcomes)
    for job in jobs:
        own = [(pair, fate) for pair, fate in zip(members, outcomes, strict=True) if pair.domain == job.key.domain]
        pairs = [fate for _, fate in own if isinstance(fate, Pair)]
        dropped = [fate.of(pair, "filtered_pairs") for pair, fate in own if isinstance(fate, Rejection)]
        failed = [row for row in all_failed if row.domain == job.key.domain]
        facts = {POSTS_TO_LOOK_UP: 0 if _notes_only(survey) else sum(p.item_id not in (contexts or ()) for p, _ in own)}
        tables: Tables = {PAIRS: pairs, DROPPED: dropped, FAILURES: failed}
        yield job, Output(tables, len(own), len(pairs), facts=facts, failures=retried(failed))


def _paired(pair: Pair, context: Context | Rejection | Failure | None) -> Pair | Rejection | Failure:
    if not isinstance(context, Context):
        return context or Rejection("no_post")
    if context.language != pair.language:
        reason = "post_has_no_words" if context.language == UNDETERMINED else "post_in_other_language"
        return Rejection(reason, context.language)
    return pair.model_copy(update={"context": context.text})


STEPS = [Step("filtered_pairs", _plan_domains, _assign_domains), Step("filtered_pairs", _plan_pairs, _pair)]
