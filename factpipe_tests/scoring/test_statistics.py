from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, f1_score

from factpipe import InputError, compare
from factpipe.scoring.entrants import GoldClaim, RankedSystem
from factpipe.scoring.leaderboard import build_leaderboard
from factpipe.scoring.resampling import holm

S, R, N = "supported", "refuted", "nei"
verdicts = st.sampled_from([S, R, N, None])


def reference_f1(gold, said):
    return f1_score(gold, [v or "none" for v in said], labels=sorted(set(gold)), average="macro", zero_division=0)


def board(gold, clusters=None, draws=2000, **systems):
    claims = [GoldClaim(f"{i:04}", g, "en", "other", str(clusters[i] if clusters else i)) for i, g in enumerate(gold)]
    entrants = [
        said
        if isinstance(said, RankedSystem)
        else RankedSystem(name, {f"{i:04}": (v, "answered" if v else "refused") for i, v in enumerate(said)})
        for name, said in systems.items()
    ]
    scores = build_leaderboard(claims, entrants, {}, draws, seed=0).scores
    return {s.system: s for s in scores if (s.language, s.domain) == ("all", "all")}


def noisy(gold, accuracy, seed):
    rng = np.random.default_rng(seed)
    return [g if rng.random() < accuracy else {S: R, R: S}[g] for g in gold]


@given(st.lists(st.tuples(st.sampled_from([S, R, N]), verdicts, verdicts), min_size=1, max_size=30))
def test_scores_equal_scikit_learns(rows):
    gold, a, b = zip(*rows, strict=True)
    score = board(gold, draws=10, a=a)["a"]
    assert score.macro_f1 == pytest.approx(reference_f1(gold, a))
    assert score.accuracy == pytest.approx(accuracy_score(gold, [v or "none" for v in a]))
    assert compare(gold, a, b, draws=10).difference == pytest.approx(reference_f1(gold, a) - reference_f1(gold, b))


@pytest.mark.parametrize("clusters", [None, [0, 1, 2, 3, 4, 5, 6, 7], [0, 0, 1, 1, 2, 3, 4, 4]])
def test_p_values_match_the_enumeration_of_every_swap(clusters):
    gold, a, b = [S, S, S, R, R, R, R, S], [S, S, S, R, R, S, R, S], [R, R, S, S, None, R, S, R]
    units = clusters or list(range(8))
    observed = abs(reference_f1(gold, a) - reference_f1(gold, b))
    extreme = []
    for swaps in product([False, True], repeat=len(set(units))):
        x, y = zip(*((q, p) if swaps[u] else (p, q) for p, q, u in zip(a, b, units, strict=True)), strict=True)
        extreme.append(abs(reference_f1(gold, x) - reference_f1(gold, y)) >= observed - 1e-12)
    assert compare(gold, a, b, clusters=clusters).p_value == pytest.approx(np.mean(extreme), abs=0.015)


@pytest.mark.parametrize("clusters", [None, range(200)])
def test_the_interval_matches_a_plain_stratified_bootstrap(clusters):
    gold = np.array([S] * 60 + [R] * 140)
    a, b = np.array(noisy(gold, 0.85, 1)), np.array(noisy(gold, 0.7, 2))
    rng = np.random.default_rng(0)
    picks = [np.concatenate([rng.integers(0, 60, 60), rng.integers(60, 200, 140)]) for _ in range(700)]
    low, high = np.percentile([reference_f1(gold[p], a[p]) - reference_f1(gold[p], b[p]) for p in picks], [2.5, 97.5])
    result = compare(gold, a, b, clusters=clusters)
    assert (result.low, result.high) == pytest.approx((low, high), abs=0.015)


def test_p_is_never_zero_and_equal_systems_give_one():
    gold = [S, R] * 100
    assert compare(gold, gold, gold[::-1]).p_value == 1 / 10_001
    assert compare(gold, gold, gold).p_value == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([S, R], [S], [S, R]), "a has 1"),
        (([], [], []), "no claims"),
        (([S, None], [S, R], [S, R]), "missing value"),
        (([S, R], ["True", "False"], [S, R]), "parse_verdict"),
    ],
)
def test_compare_refuses_input_that_would_give_a_wrong_number(arguments, cause):
    with pytest.raises(InputError, match=cause):
        compare(*arguments)


def test_holm_by_hand():
    assert holm([0.04, 0.01, 0.03, 0.5]) == pytest.approx([0.09, 0.04, 0.09, 0.5])


def test_copies_of_a_claim_do_not_narrow_the_interval():
    gold = [S, R] * 30
    said = noisy(gold, 0.7, 3)
    once = board(gold, a=said)["a"]
    clustered, unclustered = (board(gold * 4, c, a=said * 4)["a"] for c in (list(range(60)) * 4, None))
    assert (clustered.macro_f1_low, clustered.macro_f1_high) == pytest.approx((once.macro_f1_low, once.macro_f1_high))
    assert unclustered.macro_f1_low > once.macro_f1_low + 0.03


def test_rank_ranges_hold_the_systems_that_cannot_be_told_apart():
    gold = [S, R] * 150
    good = noisy(gold, 0.9, 1)
    scores = board(gold, good=good, twin=good, close=[R, *good[1:]], poor=noisy(gold, 0.55, 2))
    ranks = {name: (s.rank, s.rank_low, s.rank_high) for name, s in scores.items()}
    assert ranks == {"good": (1, 1, 3), "twin": (1, 1, 3), "close": (3, 1, 3), "poor": (4, 4, 4)}


def test_unanswered_claims_count_as_wrong_and_keep_a_system_unranked():
    gold = [S, R, S, R]
    outage = RankedSystem("outage", {"0000": (S, "answered"), "0001": (R, "answered"), "0002": (None, "error")})
    scores = board(gold, outage=outage, refuses=[S, None, None, None])
    assert (scores["outage"].n, scores["outage"].accuracy, scores["outage"].rank) == (4, 0.5, None)
    assert (scores["outage"].errors, scores["outage"].missing) == (1, 1)
    assert (scores["refuses"].accuracy, scores["refuses"].refused, scores["refuses"].rank) == (0.25, 3, 1)


def test_tracks_are_ranked_apart():
    gold = [S, R] * 10
    helped = RankedSystem("helped", {f"{i:04}": (g, "answered") for i, g in enumerate(gold)}, track="gold")
    assert [score.rank for score in board(gold, helped=helped, plain=[S] * 20).values()] == [1, 1]


def test_a_handful_of_claims_gets_the_whole_range():
    score = board([S, R], a=[S, R])["a"]
    assert (score.macro_f1, score.macro_f1_low, score.macro_f1_high) == (1, 0, 1)
