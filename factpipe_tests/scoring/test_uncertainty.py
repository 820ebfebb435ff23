import runpy

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import brier_score_loss

import factpipe
from factpipe.scoring.entrants import GoldClaim, RankedSystem
from factpipe.scoring.label_error import adjusted_scores
from factpipe.scoring.leaderboard import build_leaderboard
from factpipe_tests.support.harbours import QUIET, overall, rows, snapshot
from factpipe_tests.support.services import ROOT

LABELS = ("supported", "refuted")
ANSWERS = st.lists(st.tuples(st.booleans(), st.booleans(), st.floats(0.5, 1)), min_size=2, max_size=20)


def scored(answers):
    claims = [GoldClaim(str(n), LABELS[gold], "en", "other", str(n)) for n, (gold, _, _) in enumerate(answers)]
    said = {str(n): (LABELS[own], "answered") for n, (_, own, _) in enumerate(answers)}
    sure = {str(n): [(LABELS[own], confidence)] for n, (_, own, confidence) in enumerate(answers)}
    system = RankedSystem("s", said, confidences=sure)
    return claims, system, build_leaderboard(claims, [system], {}, 20, 0).scores[0]


@given(ANSWERS)
def test_the_brier_score_is_scikit_learns(answers):
    chances = [confidence if said else 1 - confidence for _, said, confidence in answers]
    expected = brier_score_loss([int(gold) for gold, _, _ in answers], chances, labels=[0, 1])
    assert scored(answers)[2].brier == pytest.approx(expected)


def test_the_calibration_error_weighs_each_bin_by_its_size():
    answers = [(True, True, 0.9), (True, True, 1.0), (True, False, 0.95), (False, False, 0.6)]
    assert scored(answers)[2].ece == pytest.approx((3 * (0.95 - 2 / 3) + 0.4) / 4)


@given(ANSWERS)
def test_a_whole_audit_that_changes_nothing_leaves_the_score(answers):
    claims, system, score = scored(answers)
    adjusted = next(adjusted_scores(claims, {claim.claim_id: claim.label for claim in claims}, [system]))
    assert [adjusted.macro_f1, adjusted.accuracy] == pytest.approx([score.macro_f1, score.accuracy])


@pytest.mark.parametrize("error_rate", [0.05, 0.15])
def test_adjusted_intervals_cover_the_true_score(error_rate):
    *adjusted, plain = runpy.run_path(str(ROOT / "benchmarks" / "label_error.py"))["coverage"](error_rate, 200)
    assert min(adjusted) >= 0.93
    assert plain < 0.6


def test_a_sweep_over_prompts_shows_how_far_ranks_move_and_stated_confidence_is_scored(cli, provider, tmp_path):
    def right_under_its_own_prompt(call):
        is_true = int(call.user.split("opened in ")[1][:4]) % 2 == 0
        if "confidence" in str(call.body):
            return {"verdict": str(is_true), "confidence": 0.8}
        return str(is_true == call.system.startswith(call.body["model"]))

    provider.reply = right_under_its_own_prompt
    systems = "".join(
        f'{own} = {{ kind = "closed-book", model = "{own}", sweep.prompt = ["a", "b"] }}\n' for own in "ab"
    )
    systems += 'sure = { kind = "closed-book", model = "a", confidence = true }'
    cli.configure(
        f"{provider.toml(name='a', model='a')}{provider.toml(name='b', model='b')}{QUIET}[systems]\n{systems}"
    )
    for name in "ab":
        cli.home.write(cli.home.prompts / f"{name}.md", f"# System\n{name}\n# User\n{{{{ claim }}}}")
    snapshot(cli, tmp_path, "t", rows(range(5)), until=None)
    ranks = cli.rows("SELECT sweep, prompt, rank, best_rank, worst_rank, macro_f1_range FROM prompt_ranks ORDER BY ALL")
    assert ranks == [(own, prompt, 1 + (own != prompt), 1, 2, 1) for own in "ab" for prompt in "ab"]
    assert [overall(cli, "t", name)["sure"] for name in ("brier", "ece")] == pytest.approx([0.04, 0.2])
    page = cli.home.report("t").read_text()
    assert all(words in page for words in ("Under other prompts", "Accuracy against confidence"))
    assert (factpipe.open_home().release() / "prompts" / "b.md").read_text().startswith("# System\nb")
