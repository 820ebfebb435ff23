"""The rule that says whether one model knew a claim. No model is called, so another rule costs nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Literal

from factpipe.schema.records.contamination import ClaimStanding, ContaminationScore, ControlScore, ProbeResult, Standing
from factpipe.schema.vocabulary import ALL
from factpipe.scoring.conformal import NullScores, beyond_echo
from factpipe.scoring.grouping import group_by
from factpipe.scoring.thresholds import Thresholds


def _gain(row: ContaminationScore | ControlScore) -> float:
    return beyond_echo(row.score, row.echo)


@dataclass(frozen=True)
class Rule:
    """Under fixed thresholds, every metric must flag a claim. Under controls, the mean of its scores decides.

    The cloze counts as one more score, of 1 or 0.
    """

    thresholds: Thresholds
    controls: Sequence[ControlScore] = ()
    probes: Sequence[ProbeResult] = ()

    @cached_property
    def nulls(self) -> dict[str, NullScores]:
        """By metric and probe. `all` is their mean."""
        used = [control for control in self.controls if not control.recognised]
        metrics, claims = group_by(used, lambda own: own.metric), group_by(used, lambda own: own.claim_id)
        found = {metric: NullScores(map(_gain, scores)) for metric, scores in metrics.items()}
        whole = {key: [*map(_gain, scores)] for key, scores in claims.items() if len(scores) == len(metrics)}
        found[ALL] = NullScores(self._mean(key, scores, "control_hit") for key, scores in whole.items())
        for probe, results in group_by(self.probes, lambda own: own.probe).items():
            found[probe] = NullScores(own.control_hit for own in results if own.control_hit is not None)
        return found

    @cached_property
    def rate(self) -> float | None:
        """The false-positive rate in force. None where people set the thresholds, or the controls are too few."""
        rate = self.thresholds.false_positive_rate
        return rate if rate and not self.thresholds.are_given and self.nulls[ALL].places(rate) else None

    def rate_of(self, metric: str) -> float | None:
        """A metric without controls keeps its fixed threshold, and has no say in the mean."""
        return self.rate if metric in self.nulls else None

    def threshold(self, metric: str) -> float | None:
        if rate := self.rate_of(metric):
            return self.nulls[metric].threshold(rate)
        return None if metric == ALL else self.thresholds.of(metric)

    def source(self, metric: str) -> str | None:
        if rate := self.rate_of(metric):
            return f"controls ({len(self.nulls[metric]):,}), at {rate * 100:g}% false positives"
        return None if metric == ALL else self.thresholds.source(metric)

    def flags(self, score: ContaminationScore) -> bool:
        return self._is_above(score.metric, _gain(score) if self.rate_of(score.metric) else score.score or 0)

    def _is_above(self, metric: str, value: float) -> bool:
        return (limit := self.threshold(metric)) is not None and value > limit

    def standing(self, scores: Sequence[ContaminationScore]) -> ClaimStanding:
        """Return the standing of one claim, from its score under each metric."""
        who = {"claim_id": scores[0].claim_id, "model": scores[0].model}
        for status in (score.status for score in scores if score.status != "scored"):
            by_cloze = self._by_cloze(who["claim_id"]) if status == "unscorable" else None
            return ClaimStanding(**who, **(by_cloze or {"standing": status}))
        mean = self._mean(who["claim_id"], [_gain(own) for own in scores if own.metric in self.nulls], "hit")
        flags = [self.flags(own) for own in scores]
        mild: Standing = "borderline" if self.thresholds.strict and any(flags) else "clean"
        return ClaimStanding(
            **who,
            standing="contaminated" if (self._is_above(ALL, mean) if self.rate else all(flags)) else mild,
            p_value=self.nulls[ALL].p_value(mean) if len(self.nulls[ALL]) else None,
            score=mean if self.rate else None,
            decided_by="controls" if self.rate else "thresholds",
        )

    @cached_property
    def _clozes(self) -> dict[str, ProbeResult]:
        return {own.claim_id: own for own in self.probes if own.probe == "cloze"}

    def _mean(self, claim_id: str, scores: Sequence[float], side: Literal["hit", "control_hit"]) -> float:
        hit = claim_id in self._clozes and getattr(self._clozes[claim_id], side)
        return fmean([*scores, bool(hit)] if self._clozes else scores or [0])

    def _by_cloze(self, claim_id: str) -> dict[str, object] | None:
        """Let the cloze decide, unless the model guesses so many controls that a hit would prove too little."""
        hit = self._clozes[claim_id].hit if claim_id in self._clozes else None
        if hit is None or not self.rate or self.nulls["cloze"].p_value(True) > self.rate:
            return None
        p_value = self.nulls["cloze"].p_value(hit)
        return {"standing": "contaminated" if hit else "clean", "p_value": p_value, "decided_by": "cloze"}
