"""Déjà Vu's analyses, from stored scores. Where there are too few claims, a row says so and holds no number."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from itertools import combinations
from statistics import fmean
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from factpipe.schema.records.analyses import (
    ConfoundCheck,
    ContaminationEffect,
    CutoffSplit,
    ExtractorAgreement,
    PriorKnowledge,
)
from factpipe.schema.records.benchmark import Claim
from factpipe.schema.records.contamination import Article, ClaimStanding, EvidenceMatch, ExtractorScore
from factpipe.scoring.counts import Counts, accuracy, macro_f1
from factpipe.scoring.leaderboard import RankedSystem
from factpipe.scoring.standing import MIN_FOR_A_RATE, TOO_FEW
from factpipe.scoring.subsets import MIN_CLAIMS, Judged, contrast, shared_labels
from factpipe.scoring.thresholds import Thresholds

Period = Literal["before", "after", "unknown"]
_FOLDS, _AUC_DRAWS = 5, 500


@dataclass(frozen=True)
class Study:
    claims: Sequence[Claim]
    """The test claims."""
    flags: Sequence[ClaimStanding]
    first_seen: Mapping[str, datetime | None]
    cutoffs: Mapping[str, date | None]
    """Of each studied model."""
    thresholds: Thresholds
    draws: int
    seed: int

    @cached_property
    def _standing(self) -> dict[tuple[str, str], str]:
        return {(flag.model, flag.claim_id): flag.standing for flag in self.flags}

    def _with(self, model: str, standing: str) -> list[Claim]:
        return [claim for claim in self.claims if self._standing.get((model, claim.claim_id)) == standing]

    def period(self, model: str, claim: Claim) -> Period:
        """By when the claim was first seen, since a recycled hoax is not new."""
        seen, cutoff = self.first_seen.get(claim.claim_id) or claim.date, self.cutoffs[model]
        return "unknown" if not (seen and cutoff) else "after" if seen.date() > cutoff else "before"

    def kind(self, model: str) -> Literal["static", "dynamic", "mixed", "unknown"]:
        periods = {self.period(model, claim) for claim in self.claims}
        if len(periods) > 1:
            return "mixed"
        return "dynamic" if periods == {"after"} else "static" if periods == {"before"} else "unknown"

    def effects(self, systems: Sequence[tuple[RankedSystem, str]]) -> list[ContaminationEffect]:
        """Each system with its model."""
        rows = [row for entrant, model in systems for row in self._effect(entrant, model)]
        return [row.model_copy(update=_ranks(row, rows)) for row in rows]

    def _effect(self, entrant: RankedSystem, model: str) -> Iterator[ContaminationEffect]:
        subsets = [self._with(model, standing) for standing in ("contaminated", "clean")]
        judged = [_judged(entrant, claims) for claims in subsets]
        whole = [own for own in judged if own is not None]
        found = contrast(whole[0], whole[1], self.draws, self.seed) if len(whole) == 2 else None
        labels = shared_labels(whole[0], whole[1]) if found else []
        sizes = [sum(not found or claim.label in labels for claim in claims) for claims in subsets]
        for measure in ("macro_f1", "accuracy"):
            row: dict[str, object] = {
                "system": entrant.name,
                "track": entrant.track,
                "model": model,
                "measure": measure,
                "labels": labels,
            }
            row |= {"n_contaminated": sizes[0], "n_clean": sizes[1]}
            if not found:
                yield ContaminationEffect(**row, remark=TOO_FEW if len(whole) == 2 else "unanswered claims")
                continue
            own = found[measure]
            figures = {"contaminated": own.a, "clean": own.b, "difference": own.a - own.b}
            yield ContaminationEffect(**row, **figures, low=own.low, high=own.high, p_value=own.p_value)

    def cutoff_splits(self, systems: Sequence[tuple[RankedSystem, str]]) -> Iterator[CutoffSplit]:
        for model, cutoff in self.cutoffs.items():
            periods: dict[Period, list[Claim]] = defaultdict(list)
            for claim in self.claims:
                periods[self.period(model, claim)].append(claim)
            for period, claims in sorted(periods.items(), key=lambda item: item[0] != "before"):
                tally = Counter(self._standing.get((model, claim.claim_id)) for claim in claims)
                scored = tally["contaminated"] + tally["clean"] + tally["borderline"]
                entrants: list[RankedSystem | None] = [entrant for entrant, own in systems if own == model]
                for entrant in entrants or [None]:
                    judged = _judged(entrant, claims) if entrant else None
                    scores = _scores(judged) if judged and len(judged) >= MIN_CLAIMS else {}
                    lack = (
                        TOO_FEW if len(claims) < MIN_CLAIMS else "unanswered claims" if entrant and not judged else None
                    )
                    yield CutoffSplit(
                        model=model,
                        cutoff=cutoff and cutoff.isoformat(),
                        period=period,
                        system=entrant.name if entrant else None,
                        n=len(claims),
                        scored=scored,
                        rate=tally["contaminated"] / scored if scored >= MIN_FOR_A_RATE else None,
                        remark=lack,
                        **scores,
                    )

    def prior_knowledge(
        self, articles: Sequence[Article], matches: Sequence[EvidenceMatch], judge: str | None
    ) -> Iterator[PriorKnowledge]:
        """Without a judge, knowledge is synthesized where every metric matches several oracle sentences."""
        strong: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        for match in matches:
            strong[match.model, match.claim_id][match.metric] += match.similarity > self.thresholds.of(match.metric)
        counted = {key: "synthesized" if min(counts.values()) > 1 else "direct" for key, counts in strong.items()}
        bases = {(a.model, a.claim_id): a.basis for a in articles} if judge else counted
        for model, cutoff in self.cutoffs.items():
            for period in ("all", "after") if cutoff else ("all",):
                claims = [c for c in self._with(model, "contaminated") if period in ("all", self.period(model, c))]
                tally = Counter(basis for claim in claims if (basis := bases.get((model, claim.claim_id))))
                row = {
                    "model": model,
                    "period": period,
                    "method": f"judged by {judge}" if judge else "matched sentences",
                }
                if (n := tally.total()) < MIN_FOR_A_RATE:
                    yield PriorKnowledge(**row, n=n, remark=TOO_FEW)
                else:
                    yield PriorKnowledge(
                        **row, n=n, **{name: tally[name] / n for name in ("direct", "synthesized", "neither")}
                    )

    def confounds(self, vectors: NDArray[np.float32], embedder: str) -> Iterator[ConfoundCheck]:
        """`vectors` has a row per claim."""
        for model in self.cutoffs:
            standings = np.array([self._standing.get((model, claim.claim_id), "") for claim in self.claims])
            used, flagged = np.isin(standings, ("contaminated", "clean")), standings == "contaminated"
            row = {"n_contaminated": int(flagged.sum()), "n_clean": int((used & ~flagged).sum())}
            clusters = np.array([claim.cluster_id for claim in self.claims])
            if min(len(set(clusters[side])) for side in (flagged, used & ~flagged)) < MIN_CLAIMS:
                yield ConfoundCheck(model=model, embedder=embedder, **row, remark=TOO_FEW)
            else:
                auc, low, high = _separability(vectors[used], flagged[used], clusters[used], self.seed)
                yield ConfoundCheck(model=model, embedder=embedder, **row, auc=auc, low=low, high=high)


def _judged(entrant: RankedSystem, claims: Sequence[Claim]) -> Judged | None:
    """None if the system failed on any of them, or was not run."""
    answers = [entrant.answers.get(claim.claim_id, (None, "error")) for claim in claims]
    if any(outcome == "error" for _, outcome in answers):
        return None
    return [(claim.label, verdict) for claim, (verdict, _) in zip(claims, answers, strict=True)]


def _scores(judged: Judged) -> dict[str, float]:
    totals = Counts.of([label for label, _ in judged], [[verdict for _, verdict in judged]]).totals()
    return {"accuracy": float(accuracy(*totals)[0, 0]), "macro_f1": float(macro_f1(*totals)[0, 0])}


def _ranks(row: ContaminationEffect, rows: Sequence[ContaminationEffect]) -> dict[str, int]:
    if row.remark:
        return {}
    peers = [other for other in rows if (other.track, other.measure, other.remark) == (row.track, row.measure, None)]
    return {
        f"rank_{side}": 1 + sum(getattr(other, side) > getattr(row, side) + 1e-12 for other in peers)
        for side in ("contaminated", "clean")
    }


def _separability(
    vectors: NDArray[np.float32], flagged: NDArray[np.bool_], clusters: NDArray[np.str_], seed: int
) -> tuple[float, float, float]:
    """The AUC of a logistic regression on claims that it was not fitted on, with its 95% interval."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import roc_auc_score
    from sklearn.model_selection import StratifiedGroupKFold, cross_val_predict

    folds = StratifiedGroupKFold(_FOLDS, shuffle=True, random_state=seed)
    classifier = LogisticRegression(class_weight="balanced", max_iter=1000)
    scores = cross_val_predict(classifier, vectors, flagged, groups=clusters, cv=folds, method="decision_function")
    rng, sides = np.random.default_rng([seed, 5]), [np.flatnonzero(flagged), np.flatnonzero(~flagged)]
    draws = (np.concatenate([rng.choice(side, len(side)) for side in sides]) for _ in range(_AUC_DRAWS))
    low, high = np.percentile([roc_auc_score(flagged[drawn], scores[drawn]) for drawn in draws], [2.5, 97.5])
    return float(roc_auc_score(flagged, scores)), float(low), float(high)


def extractor_agreement(scores: Sequence[ExtractorScore], thresholds: Thresholds) -> Iterator[ExtractorAgreement]:
    """Over the claims that both extractors could score."""
    grouped: dict[tuple[str, str], dict[str, dict[str, float]]] = defaultdict(lambda: defaultdict(dict))
    for row in scores:
        own = grouped[row.model, row.metric][row.extractor]
        if row.score is not None:
            own[row.claim_id] = row.score
    for (model, metric), by_extractor in sorted(grouped.items()):
        for (a, ours), (b, theirs) in combinations(sorted(by_extractor.items()), 2):
            pairs = [(score, theirs[claim_id]) for claim_id, score in ours.items() if claim_id in theirs]
            figures = _agreement(pairs, thresholds.of(metric)) if len(pairs) >= MIN_CLAIMS else {"remark": TOO_FEW}
            yield ExtractorAgreement(model=model, metric=metric, extractor_a=a, extractor_b=b, n=len(pairs), **figures)


def _agreement(pairs: Sequence[tuple[float, float]], threshold: float) -> Mapping[str, object]:
    from scipy.stats import pearsonr, spearmanr

    ours, theirs = zip(*pairs, strict=True)
    varies = len(set(ours)) > 1 and len(set(theirs)) > 1
    return {
        "pearson": float(pearsonr(ours, theirs).statistic) if varies else None,
        "spearman": float(spearmanr(ours, theirs).statistic) if varies else None,
        "mean_gap": fmean(abs(a - b) for a, b in pairs),
        "same_flag": fmean((a > threshold) == (b > threshold) for a, b in pairs),
    }
