"""Each claim's terms in the leaderboard's sums."""

from collections.abc import Collection, Mapping, Sequence

from factpipe.schema.records.explanations import ExplanationScore
from factpipe.schema.records.results import Prediction
from factpipe.scoring.hot_claims import contribution, ecs_of
from factpipe.scoring.measures import TEXT_MEASURES, Measures


def explanation_terms(
    scores: Sequence[ExplanationScore],
    gold: Mapping[str, str],
    verdicts: Mapping[str, str | None],
    influence: Mapping[str, float],
) -> Measures:
    """All by claim id. A claim with no gold explanation weighs nothing, for every system alike."""
    terms: dict[str, dict[str, tuple[float, float]]] = {name: {} for name in ("hcpi", "ecs", *TEXT_MEASURES)}
    for score in scores:
        claim_id, label, verdict = score.claim_id, gold[score.claim_id], verdicts.get(score.claim_id)
        values = {name: getattr(score, name) for name in TEXT_MEASURES}
        # From the label as it stands now, which an audit may have changed.
        values["ecs"] = score.ecs and ecs_of(verdict == label, score.consistency or "divergent")
        for name, own in terms.items():
            if score.status == "no_gold":
                own[claim_id] = 0, 0
            elif values.get(name) is not None:
                own[claim_id] = values[name], 1
        if values["ecs"] and (weight := influence.get(claim_id)):
            terms["hcpi"][claim_id] = contribution(label, verdict, weight, values["ecs"]), weight
    return terms


def cost_terms(predictions: Sequence[Prediction], claim_ids: Collection[str]) -> Measures:
    """A call that failed or was not made tells nothing of what an answer costs, so it weighs nothing."""
    terms: dict[str, dict[str, tuple[float, float]]] = {}
    for row in predictions:
        values = {
            "usd_per_claim": row.usd,
            "seconds_per_claim": row.seconds,
            "tokens_per_claim": None if row.input_tokens is None else row.input_tokens + (row.output_tokens or 0),
            "documents_per_claim": len(row.evidence_ids),
        }
        for name, value in values.items():
            if row.outcome == "error" or value is not None:
                terms.setdefault(name, {})[row.claim_id] = (0, 0) if row.outcome == "error" else (value or 0, 1)
    unasked = dict.fromkeys(set(claim_ids) - {row.claim_id for row in predictions}, (0, 0))
    return {name: {**own, **unasked} for name, own in terms.items()}
