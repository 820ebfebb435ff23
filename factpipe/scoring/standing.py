"""Applies thresholds to stored scores. No model is called, so another threshold costs nothing."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

from factpipe.schema.records.contamination import ClaimStanding, ContaminationRate, ContaminationScore, Standing
from factpipe.schema.vocabulary import ALL, Label
from factpipe.scoring.agreement import wilson
from factpipe.scoring.thresholds import Thresholds

MIN_FOR_A_RATE = 5
TOO_FEW = "too few"


def _is_flagged(score: ContaminationScore, settings: Thresholds) -> bool:
    return score.score is not None and score.score > settings.of(score.metric)


def _standing(scores: Sequence[ContaminationScore], settings: Thresholds) -> Standing:
    for score in scores:
        if score.status != "scored":
            return score.status
    flags = [_is_flagged(score, settings) for score in scores]
    if all(flags):
        return "contaminated"
    return "borderline" if settings.strict and any(flags) else "clean"


def standings(scores: Sequence[ContaminationScore], settings: Thresholds) -> list[ClaimStanding]:
    grouped = defaultdict(list)
    for score in scores:
        grouped[score.claim_id, score.model].append(score)
    return [
        ClaimStanding(claim_id=claim_id, model=model, standing=_standing(group, settings))
        for (claim_id, model), group in sorted(grouped.items())
    ]


def controlled_set(flags: Sequence[ClaimStanding], models: Sequence[str]) -> set[str]:
    """The claims that are clean for every model. A model that was not tested on a claim keeps it out."""
    clean = Counter(flag.claim_id for flag in flags if flag.standing == "clean" and flag.model in models)
    return {claim_id for claim_id, count in clean.items() if count == len(models)}


def rates(
    scores: Sequence[ContaminationScore], labels: Mapping[str, Label], settings: Thresholds
) -> list[ContaminationRate]:
    rows = []
    for model in sorted({score.model for score in scores}):
        own = [score for score in scores if score.model == model]
        for metric in sorted({score.metric for score in own}):
            group = [score for score in own if score.metric == metric]
            flagged = sum(_is_flagged(score, settings) for score in group)
            rows.append(_rate(model, metric, group, flagged, labels, settings))
        flagged = sum(flag.standing == "contaminated" for flag in standings(own, settings))
        one_per_claim = list({score.claim_id: score for score in own}.values())
        rows.append(_rate(model, ALL, one_per_claim, flagged, labels, settings))
    return rows


def _share(flagged: int, scored: int) -> dict[str, float]:
    low, high = wilson(flagged, scored)
    return {"rate": flagged / scored, "rate_low": low, "rate_high": high}


def _rate(
    model: str,
    metric: str,
    group: Sequence[ContaminationScore],
    flagged: int,
    labels: Mapping[str, Label],
    settings: Thresholds,
) -> ContaminationRate:
    scored = [score for score in group if score.status == "scored"]
    unscorable = Counter(labels[score.claim_id] for score in group if score.status == "unscorable")
    is_enough = len(scored) >= MIN_FOR_A_RATE
    return ContaminationRate(
        model=model,
        metric=metric,
        threshold=None if metric == ALL else settings.of(metric),
        calibrated=metric in settings.calibrated,
        threshold_source=None if metric == ALL else settings.source(metric),
        n=len(scored),
        mean_score=fmean(score.score or 0 for score in scored) if is_enough and metric != ALL else None,
        **(_share(flagged, len(scored)) if is_enough else {"rate": None}),
        truncated_share=fmean(score.truncated for score in scored) if scored else None,
        unknown=sum(score.status == "unknown" for score in group),
        unscorable=unscorable.total(),
        unscorable_by_label=", ".join(f"{count} {label}" for label, count in sorted(unscorable.items())),
        oracle_kind=", ".join(sorted({score.oracle_kind for score in group})),
        mean_oracle_size=fmean(score.oracle_size for score in scored) if scored else None,
    )
