"""`filtered_pairs`: a domain for every candidate of a language, then each domain's pairs."""

from collections.abc import Iterator, Sequence

import polars as pl

from factpipe.curation.base import Filtered, Rejection
from factpipe.evidence.web.gather import WebGatherer
from factpipe.schema.records.benchmark import Candidate, ItemDomain, Pair
from factpipe.schema.tables import CANDIDATES, DROPPED, FAILURES, ITEM_DOMAINS, PAGES, PAIRS
from factpipe.schema.vocabulary import DOMAINS
from factpipe.stages.failures import failed_rows, retried
from factpipe.stages.plan import CANDIDATES_KEY, RAW, Job, Step, Survey
from factpipe.stages.posts import notes_only, pair_with_posts
from factpipe.warehouse.manifest import SliceKey
from factpipe.warehouse.store import Output, Tables

_DOMAINS_VERSION = 1
_PAIRS_VERSION = 1
POSTS_TO_LOOK_UP = "posts_to_look_up"
"""A fact and not part of the recipe, so that a slice stays current in a shell that has no token."""


def language_candidates(survey: Survey) -> list[Candidate]:
    return survey.store.read(CANDIDATES, survey.current[CANDIDATES_KEY], where=pl.col("language") == survey.language)


def _plan_domains(survey: Survey) -> Iterator[Job]:
    candidates = survey.current[CANDIDATES_KEY]
    settings = survey.project.curator.domain_recipe() if candidates.facts["without_domain"] else {}
    yield Job.of(SliceKey("filtered_pairs", survey.language), _DOMAINS_VERSION, [candidates], **settings)


def _assign_domains(survey: Survey, jobs: Sequence[Job]) -> Iterator[tuple[Job, Output]]:
    survey.strategy.check_ready()
    candidates = language_candidates(survey)
    open_ones = [candidate for candidate in candidates if not candidate.given_domain]
    assigned = survey.project.curator.assign_domains(open_ones)
    domains = [row for row in assigned if isinstance(row, ItemDomain)]
    domains += [
        ItemDomain(item_id=c.item_id, language=c.language, domain=c.given_domain, method="given by the source")
        for c in candidates
        if c.given_domain
    ]
    failed = failed_rows("filtered_pairs", open_ones, assigned)
    tables: Tables = {ITEM_DOMAINS: domains, FAILURES: failed}
    yield jobs[0], Output(tables, len(candidates), len(domains), failures=retried(failed))


def _plan_pairs(survey: Survey) -> Iterator[Job]:
    if domains := survey.entry("filtered_pairs"):
        inputs = [survey.current[RAW], survey.current[CANDIDATES_KEY], domains]
        settings = survey.strategy.filter_recipe()
        if survey.source.strategy == "posts":
            settings["notes_only"] = notes_only(survey)
        else:
            settings["crawl"] = survey.project.crawler.recipe()
        for domain in DOMAINS:
            yield Job.of(SliceKey("filtered_pairs", survey.language, domain), _PAIRS_VERSION, inputs, **settings)


def _filter(survey: Survey, jobs: Sequence[Job]) -> Iterator[tuple[Job, Output]]:
    domains = {row.item_id: row.domain for row in survey.store.read(ITEM_DOMAINS, survey.need("filtered_pairs"))}
    wanted = {job.key.domain for job in jobs}
    members = [
        Pair(**dict(candidate), domain=domains[candidate.item_id])
        for candidate in language_candidates(survey)
        if domains.get(candidate.item_id) in wanted
    ]
    outcomes: Sequence[Filtered]
    if survey.source.strategy == "posts":
        outcomes, without_post = pair_with_posts(survey, members)
    else:
        outcomes, without_post = survey.strategy.filter(members), set()
    all_failed = failed_rows("filtered_pairs", members, outcomes)
    for job in jobs:
        own = [(pair, fate) for pair, fate in zip(members, outcomes, strict=True) if pair.domain == job.key.domain]
        web = survey.project.gatherer(survey.language)
        pairs = _with_articles([fate for _, fate in own if isinstance(fate, Pair)], web)
        dropped = [fate.of(pair, "filtered_pairs") for pair, fate in own if isinstance(fate, Rejection)]
        failed = [row for row in all_failed if row.domain == job.key.domain]
        facts = {POSTS_TO_LOOK_UP: sum(pair.item_id in without_post for pair, _ in own)}
        tables: Tables = {PAIRS: pairs, DROPPED: dropped, FAILURES: failed, PAGES: list(web.pages.values())}
        yield job, Output(tables, len(own), len(pairs), facts=facts, failures=[*retried(failed), *web.failures])


def _with_articles(pairs: Sequence[Pair], web: WebGatherer) -> list[Pair]:
    """Where crawling is on, a review that came without its article gets it as its oracle."""
    lacking = {p.review_url: p.reviewed_at for p in pairs if p.review_url and p.oracle_kind != "article"}
    articles = web.crawl(lacking, "review")
    return [
        pair.model_copy(update={"oracle": page.text, "oracle_kind": "article", "withheld": [*pair.withheld, page.text]})
        if (page := articles.get(pair.review_url or ""))
        else pair
        for pair in pairs
    ]


STEPS = [Step("filtered_pairs", _plan_domains, _assign_domains), Step("filtered_pairs", _plan_pairs, _filter)]
