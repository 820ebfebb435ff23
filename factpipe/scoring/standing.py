"""Applies thresholds to stored scores. No model is called, so another threshold costs nothing."""

from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import fmean

from factpipe.schema.records.contamination import ClaimStanding, ContaminationRate, ContaminationScore, Standing
from factpipe.schema.vocabulary import ALL, Label
from factpipe.scoring.agreement import wilson
from factpipe.scoring.grouping import group_by
from factpipe.scoring.thresholds import Thresholds

MIN_FOR_A_RATE = 5
TOO_FEW = "too few"


def _is_flagged(score: ContaminationScore, thresholds: Thresholds) -> bool:
    return score.score is not None and score.score > thresholds.of(score.metric)


def _standing(scores: Sequence[ContaminationScore], thresholds: Thresholds) -> Standing:
    for score in scores:
        if score.status != "scored":
            return score.status
    flags = [_is_flagged(score, thresholds) for score in scores]
    if all(flags):
        return "contaminated"
    return "borderline" if thresholds.strict and any(flags) else "clean"


def standings(scores: Sequence[ContaminationScore], thresholds: Thresholds) -> list[ClaimStanding]:
    """Return each claim's standing for each model, under all metrics together."""
    grouped = group_by(scores, lambda score: (score.claim_id, score.model))
    return [
        ClaimStanding(claim_id=claim_id, model=model, standing=_standing(group, thresholds))
        for (claim_id, model), group in sorted(grouped.items())
    ]


def controlled_set(flags: Sequence[ClaimStanding], models: Sequence[str]) -> set[str]:
    """Return the claims that are clean for every model. A model that was not tested on a claim keeps it out."""
    clean = Counter(flag.claim_id for flag in flags if flag.standing == "clean" and flag.model in models)
    return {claim_id for claim_id, count in clean.items() if count == len(models)}


def rates(
    scores: Sequence[ContaminationScore], labels: Mapping[str, Label], thresholds: Thresholds
) -> list[ContaminationRate]:
    """Return each model's contamination rate under each metric, and under all of them together."""
    return [
        _rate(model, metric, own, labels, thresholds)
        for model, own in sorted(group_by(scores, lambda score: score.model).items())
        for metric in (*sorted({score.metric for score in own}), ALL)
    ]


def _rate(
    model: str, metric: str, scores: Sequence[ContaminationScore], labels: Mapping[str, Label], thresholds: Thresholds
) -> ContaminationRate:
    if metric == ALL:
        group = list({score.claim_id: score for score in scores}.values())
        flagged = sum(flag.standing == "contaminated" for flag in standings(scores, thresholds))
    else:
        group = [score for score in scores if score.metric == metric]
        flagged = sum(_is_flagged(score, thresholds) for score in group)
    scored = [score for score in group if score.status == "scored"]
    unscorable = Counter(labels[score.claim_id] for score in group if score.status == "unscorable")
    is_enough = len(scored) >= MIN_FOR_A_RATE
    low, high = wilson(flagged, len(scored)) if is_enough else (None, None)
    return ContaminationRate(
        model=model,
        metric=metric,
        threshold=None if metric == ALL else thresholds.of(metric),
        calibrated=metric in thresholds.calibrated,
        threshold_source=None if metric == ALL else thresholds.source(metric),
        n=len(scored),
        mean_score=fmean(score.score or 0 for score in scored) if is_enough and metric != ALL else None,
        rate=flagged / len(scored) if is_enough else None,
        rate_low=low,
        rate_high=high,
        truncated_share=fmean(score.truncated for score in scored) if scored else None,
        unknown=sum(score.status == "unknown" for score in group),
        unscorable=unscorable.total(),
        unscorable_by_label=", ".join(f"{count} {label}" for label, count in sorted(unscorable.items())),
        oracle_kind=", ".join(sorted({score.oracle_kind for score in group})),
        mean_oracle_size=fmean(score.oracle_size for score in scored) if scored else None,
    )
