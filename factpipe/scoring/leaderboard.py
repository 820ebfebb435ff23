"""Scores, intervals, ranks and paired tests for every slice of a set of test claims."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

from factpipe.schema.records.results import PairedTest, Score
from factpipe.schema.vocabulary import ALL, TRACKS, Label, Outcome, Track
from factpipe.scoring.counts import Counts, Floats, accuracy, macro_f1, macro_precision, macro_recall
from factpipe.scoring.measures import Measures, measured_columns
from factpipe.scoring.resampling import bootstrap, holm, interval, permutation_p_values

SIGNIFICANCE = 0.05
_TIE = 1e-12


class GoldClaim(NamedTuple):
    claim_id: str
    label: Label
    language: str
    domain: str
    cluster_id: str


@dataclass(frozen=True)
class RankedSystem:
    name: str
    answers: Mapping[str, tuple[Label | None, Outcome]]
    """By claim id."""
    track: Track = "standard"
    remark: str | None = None
    rankable: bool = True
    contaminated: Mapping[str, bool] = field(default_factory=dict)
    """By claim id, for the claims that were scored for its model."""
    leaked: set[str] | None = None
    """The claims for which it met a blocked page. None if it does not search the web."""
    measures: Measures = field(default_factory=dict)
    self_reported: bool = False


class Slice(NamedTuple):
    language: str
    domain: str
    subset: str


@dataclass
class Leaderboard:
    scores: list[Score] = field(default_factory=list)
    tests: list[PairedTest] = field(default_factory=list)


def build_leaderboard(
    claims: Sequence[GoldClaim],
    entrants: Sequence[RankedSystem],
    subsets: Mapping[str, set[str]],
    draws: int,
    seed: int,
) -> Leaderboard:
    """`subsets` holds claim ids by name; the subset `all` is always scored."""
    board, scored = Leaderboard(), dict[tuple[GoldClaim, ...], Leaderboard]()
    for where, members in slices(sorted(claims), subsets):
        # With one language or one domain, several slices hold the same claims.
        if (key := tuple(members)) not in scored:
            present = [entrant for entrant in entrants if any(c.claim_id in entrant.answers for c in members)]
            scored[key] = _score_slice(where, members, present, draws, seed) if present else Leaderboard()
        board.scores += [row.model_copy(update=where._asdict()) for row in scored[key].scores]
        board.tests += [row.model_copy(update=where._asdict()) for row in scored[key].tests]
    return board


def slices(claims: Sequence[GoldClaim], subsets: Mapping[str, set[str]]) -> Iterator[tuple[Slice, list[GoldClaim]]]:
    for subset in (ALL, *subsets):
        groups: dict[Slice, list[GoldClaim]] = {}
        for claim in claims:
            if subset == ALL or claim.claim_id in subsets[subset]:
                for language in {ALL, claim.language}:
                    for domain in {ALL, claim.domain}:
                        groups.setdefault(Slice(language, domain, subset), []).append(claim)
        yield from sorted(groups.items(), key=lambda group: [(name != ALL, name) for name in group[0]])


def _score_slice(
    where: Slice, claims: list[GoldClaim], entrants: list[RankedSystem], draws: int, seed: int
) -> Leaderboard:
    board = Leaderboard()
    given = [[entrant.answers.get(c.claim_id, (None, "missing")) for c in claims] for entrant in entrants]
    verdicts = [[verdict if outcome == "answered" else None for verdict, outcome in row] for row in given]
    outcomes = [Counter[str](outcome for _, outcome in row) for row in given]
    counts = Counts.of([c.label for c in claims], verdicts, [c.cluster_id for c in claims])
    metrics = (macro_f1, accuracy, macro_precision, macro_recall)
    f1s, accuracies, precisions, recalls = (metric(*counts.totals())[0] for metric in metrics)
    ids, clusters = [c.claim_id for c in claims], [c.cluster_id for c in claims]
    measured = measured_columns([entrant.measures for entrant in entrants], ids, clusters, draws, seed)
    f1_draws, accuracy_draws = bootstrap(counts, draws, seed)
    unanswered = [tally["error"] + tally["missing"] for tally in outcomes]

    for track in TRACKS:
        listed = [i for i, entrant in enumerate(entrants) if entrant.track == track]
        listed.sort(key=lambda i: (-round(f1s[i], 12), entrants[i].name))
        ranked = [i for i in listed if entrants[i].rankable and not unanswered[i]]
        tests = _paired_tests(where, entrants, ranked, counts, f1s, f1_draws, draws, seed)
        board.tests += tests
        decided = [test for test in tests if test.p_holm < SIGNIFICANCE]
        for i in sorted(listed, key=lambda i: i not in ranked):
            entrant, tally = entrants[i], outcomes[i]
            flags = [entrant.contaminated[c.claim_id] for c in claims if c.claim_id in entrant.contaminated]
            gap = unanswered[i] and f"not ranked: {unanswered[i]} of {len(claims)} claims unanswered"
            f1_low, f1_high = interval(f1_draws[:, i], counts.units)
            accuracy_low, accuracy_high = interval(accuracy_draws[:, i], counts.units)
            rank = 1 + sum(bool(f1s[other] > f1s[i] + _TIE) for other in ranked)
            best = 1 + sum(test.system_b == entrant.name for test in decided)
            worst = len(ranked) - sum(test.system_a == entrant.name for test in decided)
            board.scores.append(
                Score(
                    system=entrant.name,
                    track=track,
                    **where._asdict(),
                    n=len(claims),
                    clusters=counts.units,
                    accuracy=accuracies[i],
                    accuracy_low=accuracy_low,
                    accuracy_high=accuracy_high,
                    macro_f1=f1s[i],
                    macro_f1_low=f1_low,
                    macro_f1_high=f1_high,
                    rank=rank if i in ranked else None,
                    rank_low=best if i in ranked else None,
                    rank_high=worst if i in ranked else None,
                    answered=tally["answered"],
                    refused=tally["refused"],
                    truncated=tally["truncated"],
                    unparsed=tally["unparsed"],
                    errors=tally["error"],
                    missing=tally["missing"],
                    contaminated=sum(flags) / len(flags) if flags else None,
                    leaks=None if entrant.leaked is None else sum(c.claim_id in entrant.leaked for c in claims),
                    remark="; ".join(text for text in (gap, entrant.remark) if text) or None,
                    self_reported=entrant.self_reported,
                    macro_precision=precisions[i],
                    macro_recall=recalls[i],
                    **measured[i],
                )
            )
    return board


def _paired_tests(
    where: Slice,
    entrants: list[RankedSystem],
    ranked: list[int],
    counts: Counts,
    f1s: Floats,
    f1_draws: Floats,
    draws: int,
    seed: int,
) -> list[PairedTest]:
    """`ranked` runs from best to worst, so `system_a` is never the worse of a pair."""
    pairs = list(combinations(ranked, 2))
    p_values = permutation_p_values(counts, pairs, draws, seed)
    tests = []
    for (a, b), p_value, p_holm in zip(pairs, p_values, holm(p_values), strict=True):
        low, high = interval(f1_draws[:, a] - f1_draws[:, b], counts.units, lowest=-1.0)
        tests.append(
            PairedTest(
                track=entrants[a].track,
                **where._asdict(),
                system_a=entrants[a].name,
                system_b=entrants[b].name,
                difference=f1s[a] - f1s[b],
                low=low,
                high=high,
                p_value=p_value,
                p_holm=p_holm,
            )
        )
    return tests
