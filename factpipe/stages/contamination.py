"""`contamination_scores`: how much of each test claim's evidence each model already knows."""

from collections.abc import Iterator, Sequence

from factpipe.contamination.study import Subject
from factpipe.project import Project
from factpipe.schema.records.benchmark import Claim, Pair
from factpipe.schema.tables import ARTICLES, CONTAMINATION, EXTRACTOR_SCORES, MATCHES
from factpipe.stages.plan import Job, Step, Survey, by_part
from factpipe.warehouse.manifest import SliceKey
from factpipe.warehouse.store import Output, Tables

_VERSION = 1
_LOCAL_TOKENS, _HOSTED_TOKENS = 128, 2048


def _max_tokens(project: Project, model: str) -> int:
    is_local = project.config.models[model].provider == "local"
    return project.config.contamination.max_tokens or (_LOCAL_TOKENS if is_local else _HOSTED_TOKENS)


def _plan(survey: Survey) -> Iterator[Job]:
    project = survey.project
    with_tests = {d: claims for d, claims in survey.by_domain("extracted_claims").items() if claims.facts["test"]}
    for model in project.studied_models(list(project.systems)) if with_tests else ():
        settings = {
            "model": project.gateway.fingerprint(model),
            "prompts": {"article": project.prompt("article").hash},
            "max_tokens": _max_tokens(project, model),
            "metrics": [metric.name for metric in project.metrics],
            "embedders": [project.gateway.fingerprint(name) for name in project.config.contamination.embedders],
            "extractors": [extractor.recipe() for extractor in project.study.extractors],
            "judge": project.study.judge and project.study.judge.recipe("knowledge_basis"),
        }
        for domain, claims in with_tests.items():
            key = SliceKey("contamination_scores", survey.language, domain, model)
            yield Job.of(key, _VERSION, [claims, survey.need("filtered_pairs", domain)], **settings)


def _oracle(claim: Claim, pair: Pair) -> tuple[str, str]:
    """Its text and its kind."""
    if pair.oracle:
        return pair.oracle, pair.oracle_kind
    return (claim.explanation, "explanation") if claim.explanation else ("", "none")


def _subjects(survey: Survey, job: Job) -> list[Subject]:
    claims = survey.test_claims(job.key.domain)
    pairs = survey.pairs_of(claims)
    return [Subject(claim, *_oracle(claim, pairs[claim.item_id])) for claim in claims]


def _build(survey: Survey, jobs: Sequence[Job]) -> Iterator[tuple[Job, Output]]:
    project = survey.project
    for model, grouped in by_part(jobs):
        slices = [(job, _subjects(survey, job)) for job in grouped]
        everyone = [subject for _, subjects in slices for subject in subjects]
        found = project.study.measure(everyone, model, _max_tokens(project, model))
        for job, subjects in slices:
            ids = {subject.claim.claim_id for subject in subjects}
            scores = [row for row in found.scores if row.claim_id in ids]
            tables: Tables = {
                CONTAMINATION: scores,
                ARTICLES: [row for row in found.articles if row.claim_id in ids],
                MATCHES: [row for row in found.matches if row.claim_id in ids],
                EXTRACTOR_SCORES: [row for row in found.extractor_scores if row.claim_id in ids],
            }
            failures = [cause for claim_id, cause in found.failures if claim_id in ids]
            yield job, Output(tables, len(ids) * len(project.metrics), len(scores), failures=failures)


STEPS = [Step("contamination_scores", _plan, _build)]
