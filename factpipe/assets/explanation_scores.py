"""`explanation_scores`: each system's explanations against the gold ones."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from factpipe.assets._inputs import tested_claims
from factpipe.context import RunContext
from factpipe.engine.checks import CALLS_SUCCEEDED, ROWS_ACCOUNTED_FOR
from factpipe.engine.stage import Outputs, Scope, SlicePlan, Stage, State
from factpipe.explanations.grader import ExplanationPair, grader_for
from factpipe.schema.tables import EXPLANATION_SCORES, PREDICTIONS
from factpipe.systems.registry import chosen_systems
from factpipe.warehouse.manifest import SliceKey
from factpipe.warehouse.slices import PredictionFacts
from factpipe.warehouse.store import Output


class ExplanationScores(Stage):
    """Each system's explanations against the gold ones."""

    name, grain, group = "explanation_scores", "language", "evaluation"
    inputs, tables = ("model_predictions",), (EXPLANATION_SCORES,)
    checks, calls_models = (ROWS_ACCOUNTED_FOR, CALLS_SUCCEEDED), True

    def settings(self, context: RunContext) -> dict[str, Any]:
        return grader_for(context).recipe()

    def parts(self, context: RunContext, scope: Scope) -> list[str]:
        return chosen_systems(context, scope.systems)

    def plan(self, state: State) -> Iterator[SlicePlan]:
        for answers in (entry for entry in state.entries("model_predictions") if PredictionFacts.of(entry).explained):
            inputs = [state.need("extracted_claims", answers.key.domain), answers]
            yield self.slice(state, inputs, answers.key.domain, answers.key.part, **self.settings(state.context))

    def build(self, state: State, plans: Sequence[SlicePlan]) -> Outputs:
        slices, system = [(plan, _explained(state, plan.key)) for plan in plans], plans[0].key.part or ""
        graded = iter(grader_for(state.context).grade(system, [row for _, rows in slices for row in rows]))
        for plan, rows in slices:
            scores = list(islice(graded, len(rows)))
            failures = [score.reason or "" for score in scores if score.status == "judge_failed"]
            yield plan, Output({EXPLANATION_SCORES: scores}, len(rows), len(scores), failures=failures)


def _explained(state: State, key: SliceKey) -> list[ExplanationPair]:
    claims = {c.claim_id: c for c in tested_claims(state, key.domain)}
    answers = state.store.read(PREDICTIONS, state.current[key._replace(asset="model_predictions")])
    return [
        ExplanationPair(claim.claim_id, claim.text, claim.explanation, row.explanation, row.verdict == claim.label)
        for row in answers
        if row.is_first and (claim := claims[row.claim_id])
    ]


STAGE = ExplanationScores()
