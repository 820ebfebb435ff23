"""Each claim's terms in the leaderboard's sums."""

from collections.abc import Mapping, Sequence

from factpipe.records.explanations import ExplanationScore
from factpipe.records.results import Prediction
from factpipe.scoring.hot_claims import contribution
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
        claim_id = score.claim_id
        for name, own in terms.items():
            if score.status == "no_gold":
                own[claim_id] = 0, 0
            elif name != "hcpi" and (value := getattr(score, name)) is not None:
                own[claim_id] = value, 1
        if score.ecs is not None and (weight := influence.get(claim_id)):
            terms["hcpi"][claim_id] = contribution(gold[claim_id], verdicts[claim_id], weight, score.ecs), weight
    return terms


def cost_terms(predictions: Sequence[Prediction]) -> Measures:
    """A failed call tells nothing of what an answer costs, so it weighs nothing."""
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
    return terms
