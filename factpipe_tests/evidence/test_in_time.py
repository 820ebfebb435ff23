import pytest

from factpipe_tests.support.reasoners import insatiable, run

pytestmark = pytest.mark.usefixtures("fake_models")


def test_evidence_ends_on_the_day_that_is_asked_for_and_each_day_is_ranked_apart(cli, provider, tmp_path):
    def right_only_with_later_evidence(call):
        is_true = "ferry" in call.quoted("Claim")
        return insatiable(call) | {"verdict": str(is_true and "LATER" in call.user)}

    eve = {"text": "EVE: harbour bridge closed in May, ferry on Sundays.", "published": "2025-05-30", "language": "en"}
    sweep = 'kind = "rag"\nsweep.evidence_days = [-3, 0, 3]'
    calls = run(cli, provider, tmp_path, sweep, right_only_with_later_evidence, documents=[eve])
    seen = {("EVE" in call.user, "LATER" in call.user) for call in calls}
    assert seen == {(False, False), (True, False), (True, True)}
    assert not any(word in call.user for call in calls for word in ("SECRET", "REVIEW", "UNDATED"))
    query = (
        "SELECT DISTINCT days, track, round(own.macro_f1, 2) FROM evidence_in_time own JOIN leaderboard USING (system)"
    )
    assert cli.rows(f"{query} ORDER BY 1") == [(-3, "earlier", 0.33), (0, "standard", 0.33), (3, "later", 1)]
    assert "+3 days" in cli.home.report("test").read_text()


def test_two_numbers_of_days_are_not_ranked_together(cli):
    cli.configure('[systems.s]\nkind = "rag"\nmodel = "smollm2-360m"\nsweep.evidence_days = [1, 3]')
    assert "one track later" in cli("status", exit_code=2).stderr
