from math import exp, log, log1p, nan

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import factpipe
from factpipe.scoring.hot_claims import ecs_of
from factpipe.scoring.influence import influence, relative
from factpipe.scoring.measures import measured_columns
from factpipe.scoring.overlap import overlap


def weighed(risk, mode="paper", **indicators):
    scores = influence({name: np.array(v, float) for name, v in indicators.items()}, np.array(risk, float), mode)
    return scores if scores is None else scores.tolist()


def test_influence_is_risk_times_the_weighted_logs():
    e = exp(1) - 1
    found = weighed([2, 3], views=[e, 0], discussions=[e, 0], engagements=[e, e], posts=[e, e])
    assert found == pytest.approx([2 * 1.0, 3 * 0.75])


def test_a_missing_value_takes_the_first_quartile_and_a_missing_indicator_is_left_out():
    found = weighed([1, 5, nan, 3], posts=[10, 20, 30, nan], views=[nan] * 4)
    assert found == pytest.approx([0.6 * log(11), 3 * log(21), 2 * 0.6 * log(31), 1.8 * log(16)])


def test_a_range_beyond_ten_is_compressed_and_zero_is_raised():
    found = weighed([nan] * 4, posts=[0, exp(0.1) - 1, exp(1) - 1, exp(10) - 1])
    assert found == pytest.approx([0.06, 0.06, 0.06 * 10**0.5, 0.6])


@pytest.mark.parametrize("posts", [[nan, nan], [0, 0]])
def test_with_no_reach_there_is_no_influence(posts):
    assert weighed([1, 2], posts=posts) is None


def test_the_mode_of_the_authors_code():
    logs = [log1p(x) for x in (5, 50, 500)]
    low, high = logs[0] + 0.2 * (logs[1] - logs[0]), logs[1] + 0.8 * (logs[2] - logs[1])
    expected = [2 * 0.6 * (0.2 + 0.6 / (1 + exp(-(value - low) / (high - low)))) for value in logs]
    assert weighed([2] * 3, "code", posts=[0, 50, 500]) == pytest.approx(expected)
    assert weighed([1, 1], "code", posts=[0, 0.5]) == pytest.approx([0.3, 0.3])


@given(st.lists(st.tuples(st.integers(1, 5), st.integers(1, 10**9)), min_size=1), st.sampled_from(["paper", "code"]))
def test_influence_spans_ten_at_most(rows, mode):
    scores = np.array(weighed([risk for risk, _ in rows], mode, views=[views for _, views in rows]))
    assert 0 < scores.min() <= scores.max() <= 10.000001 * scores.min()
    assert relative(scores).min() == 0 <= relative(scores).max() < 1


def test_ecs():
    ratings = ("divergent", "partial", "full")
    assert [ecs_of(right, rating) for right in (False, True) for rating in ratings] == [0.2, 0.4, 0.4, 0.6, 0.8, 1]


@pytest.mark.parametrize(
    ("gold", "predicted", "earned"),
    [
        *((label, label, 3 * 0.8) for label in ("supported", "refuted", "nei", "conflicting")),
        ("supported", "refuted", -6),
        ("nei", "refuted", -3),
        *(
            (a, b, 0)
            for a, b in [("supported", "nei"), ("refuted", "supported"), ("refuted", "nei"), ("nei", "supported")]
        ),
        ("conflicting", "refuted", 0),
        ("supported", None, 0),
    ],
)
def test_hcpi(gold, predicted, earned):
    assert factpipe.hcpi([gold, "nei"], [predicted, "nei"], [3, 1], [0.8, 1]) == pytest.approx((earned + 1) / 4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((["nei"], [], [1], [1]), "predicted has 0"),
        (([0], [0], [1], [1]), "0 is not one of"),
        ((["nei"], ["nei"], [nan], [1]), "influence"),
        ((["nei"], ["nei"], [1], [None]), "needs an ECS"),
        (([], [], [], []), "at least one claim"),
    ],
)
def test_hcpi_refuses_what_would_give_a_wrong_number(arguments, message):
    with pytest.raises(factpipe.InputError, match=message):
        factpipe.hcpi(*arguments)


def test_bleu_and_rouge_by_hand():
    found = overlap("The cat sat on the mat. https://a.example", "the cat lay on the")
    bleu = exp(1 - 6 / 5) * (4 / 5 * 2 / 4 * 0.1 / 3 * 0.1 / 2) ** 0.25
    assert found == pytest.approx({"bleu4": bleu, "rouge1": 8 / 11, "rouge2": 4 / 9, "rouge_l": 8 / 11})
    assert overlap("大桥已经开通。", "大桥没有开通")["rouge1"] == pytest.approx(2 / 3)
    assert set(overlap("Some words.", "").values()) == {0}


def test_a_weighted_interval_matches_a_plain_bootstrap_and_a_gap_voids_the_column():
    rng, ids = np.random.default_rng(0), list(map(str, range(60)))
    weights = rng.uniform(1, 10, 60)
    earned = weights * rng.choice([-2, 0, 0.8], 60)
    terms = dict(zip(ids, zip(earned, weights, strict=True), strict=True))
    whole, holed = measured_columns([{"hcpi": terms}, {"hcpi": {"0": (1, 1)}}], ids, ids, 20_000, 0)
    picks = rng.integers(60, size=(20_000, 60))
    ends = np.percentile(earned[picks].sum(1) / weights[picks].sum(1), [2.5, 97.5])
    assert list(whole.values()) == pytest.approx([earned.sum() / weights.sum(), *ends], abs=0.015)
    assert holed == {}
