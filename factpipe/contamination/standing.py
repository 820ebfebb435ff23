"""Applies thresholds to stored scores. No model is called, so another threshold costs nothing."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

from factpipe.config import Contamination
from factpipe.contamination.metrics import default_threshold
from factpipe.records.contamination import ClaimStanding, ContaminationRate, ContaminationScore, Standing
from factpipe.vocabulary import ALL, Label


def threshold(metric: str, settings: Contamination) -> float:
    return settings.thresholds.get(metric, default_threshold(metric))


def _is_flagged(score: ContaminationScore, settings: Contamination) -> bool:
    return score.score is not None and score.score > threshold(score.metric, settings)


def _standing(scores: Sequence[ContaminationScore], settings: Contamination) -> Standing:
    for score in scores:
        if score.status != "scored":
            return score.status
    flags = [_is_flagged(score, settings) for score in scores]
    if all(flags):
        return "contaminated"
    return "borderline" if settings.strict and any(flags) else "clean"


def standings(scores: Sequence[ContaminationScore], settings: Contamination) -> list[ClaimStanding]:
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
    scores: Sequence[ContaminationScore], labels: Mapping[str, Label], settings: Contamination
) -> list[ContaminationRate]:
    rows = []
    for model in sorted({score.model for score in scores}):
        own = [score for score in scores if score.model == model]
        for metric in sorted({score.metric for score in own}):
            group = [score for score in own if score.metric == metric]
            flagged = sum(_is_flagged(score, settings) for score in group)
            rows.append(_rate(model, metric, group, flagged, labels, threshold(metric, settings)))
        flagged = sum(flag.standing == "contaminated" for flag in standings(own, settings))
        one_per_claim = list({score.claim_id: score for score in own}.values())
        rows.append(_rate(model, ALL, one_per_claim, flagged, labels, None))
    return rows


def _rate(
    model: str,
    metric: str,
    group: Sequence[ContaminationScore],
    flagged: int,
    labels: Mapping[str, Label],
    limit: float | None,
) -> ContaminationRate:
    scored = [score for score in group if score.status == "scored"]
    unscorable = Counter(labels[score.claim_id] for score in group if score.status == "unscorable")
    return ContaminationRate(
        model=model,
        metric=metric,
        threshold=limit,
        calibrated=False,
        n=len(scored),
        mean_score=fmean(score.score or 0 for score in scored) if scored and metric != ALL else None,
        rate=flagged / len(scored) if scored else None,
        truncated_share=fmean(score.truncated for score in scored) if scored else None,
        unknown=sum(score.status == "unknown" for score in group),
        unscorable=unscorable.total(),
        unscorable_by_label=", ".join(f"{count} {label}" for label, count in sorted(unscorable.items())),
        oracle_kind=", ".join(sorted({score.oracle_kind for score in group})),
        mean_oracle_size=fmean(score.oracle_size for score in scored) if scored else None,
    )
