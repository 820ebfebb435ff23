import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score, f1_score

from factpipe.scoring.agreement import agreement, best_threshold, sweep
from factpipe.scoring.subsets import contrast


def judged(right_t, wrong_t, right_f, wrong_f):
    return [("t", "t")] * right_t + [("t", "f")] * wrong_t + [("f", "f")] * right_f + [("f", None)] * wrong_f


def test_a_gap_that_only_the_label_mix_makes_is_none():
    found = contrast(judged(72, 8, 6, 14), judged(18, 2, 24, 56), 2_000, 0)
    assert (found["accuracy"].a, found["accuracy"].b) == pytest.approx((0.6, 0.6))
    assert found["macro_f1"].p_value > 0.8


def test_scores_equal_scikit_learns_with_weights():
    a, b = judged(30, 10, 15, 5), judged(5, 15, 10, 10)
    # Together there are 60 of t and 40 of f, and b has 20 of each.
    weights = [3 if label == "t" else 2 for label, _ in b]
    expected = f1_score(
        *zip(*((g, v or "none") for g, v in b), strict=True), labels=["t", "f"], average="macro", sample_weight=weights
    )
    found = contrast(a, b, 2_000, 0)["macro_f1"]
    assert found.b == pytest.approx(expected)
    assert 0 < found.low < found.a - found.b < found.high
    assert found.p_value < 0.01


def test_the_test_holds_its_level_when_nothing_differs():
    rng = np.random.default_rng(0)

    def drawn(t, f):
        right_t, right_f = rng.binomial(t, 0.7), rng.binomial(f, 0.6)
        return judged(right_t, t - right_t, right_f, f - right_f)

    alarms = [contrast(drawn(40, 20), drawn(60, 120), 300, seed)["macro_f1"].p_value < 0.05 for seed in range(300)]
    assert 0.02 < np.mean(alarms) < 0.09


def test_too_few_claims_with_a_shared_label_give_no_number():
    assert contrast(judged(19, 0, 50, 0), judged(100, 0, 2, 0), 100, 0) is None


@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=2))
def test_kappa_for_two_raters_is_cohens(rows):
    assume(len({rating for row in rows for rating in row}) > 1)
    assert agreement(rows)[1] == pytest.approx(cohen_kappa_score(*zip(*rows, strict=True)))


def test_kappa_for_three_raters_by_hand():
    # Pairs agree in 1, 1/3, 1 and 1/3; half of all ratings are yes, so chance is 1/2.
    assert agreement([[1, 1, 1], [1, 1, 0], [0, 0, 0], [0, 0, 1]]) == pytest.approx((2 / 3, 1 / 3))
    assert agreement([[1, 1]]) == (1, None)


def test_the_sweep_picks_the_middle_of_the_gap():
    assert best_threshold(sweep([0.1, 0.2, 0.61, 0.9], [False, False, True, True])) == 0.4
