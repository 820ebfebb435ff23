"""`explanation_scores`: each system's explanations against the gold ones."""

from collections.abc import Iterator, Sequence

from factpipe.explanations.grader import Explained
from factpipe.schema.tables import EXPLANATION_SCORES, PREDICTIONS
from factpipe.stages.plan import Job, Step, Survey, by_part
from factpipe.warehouse.manifest import SliceKey
from factpipe.warehouse.store import Output

_VERSION = 1


def _plan(survey: Survey) -> Iterator[Job]:
    for key, answers in survey.current.items():
        if key.asset == "model_predictions" and answers.facts.get("explained"):
            inputs = [survey.need("extracted_claims", key.domain), answers]
            yield Job.of(SliceKey("explanation_scores", *key[1:]), _VERSION, inputs, **survey.project.grader.recipe())


def _explained(survey: Survey, key: SliceKey) -> list[Explained]:
    claims = {c.claim_id: c for c in survey.test_claims(key.domain)}
    answers = survey.store.read(PREDICTIONS, survey.current[key._replace(asset="model_predictions")])
    return [
        Explained(claim.claim_id, claim.text, claim.explanation, row.explanation, row.verdict == claim.label)
        for row in answers
        if (claim := claims[row.claim_id])
    ]


def _build(survey: Survey, jobs: Sequence[Job]) -> Iterator[tuple[Job, Output]]:
    for system, grouped in by_part(jobs):
        slices = [(job, _explained(survey, job.key)) for job in grouped]
        graded = iter(survey.project.grader.grade(system, [row for _, rows in slices for row in rows]))
        for job, rows in slices:
            scores = [next(graded) for _ in rows]
            failures = [score.reason or "" for score in scores if score.status == "judge_failed"]
            yield job, Output({EXPLANATION_SCORES: scores}, len(rows), len(scores), failures=failures)


STEPS = [Step("explanation_scores", _plan, _build)]
