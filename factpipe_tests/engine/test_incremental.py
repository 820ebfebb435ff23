import shutil

import pytest

from factpipe.engine.stage import Scope
from factpipe.models.messages import Response
from factpipe.util.errors import FactpipeError
from factpipe.warehouse.store import SnapshotStore
from factpipe_tests.support.archives import DEMO_ARCHIVE, build, build_one

pytestmark = pytest.mark.usefixtures("fake_models")
OVERALL = "FROM leaderboard WHERE language = 'all' AND domain = 'all' AND subset = 'all'"


def published(cli):
    return {key: entry.published_at for key, entry in SnapshotStore(cli.home, "test").manifest().slices.items()}


def rebuilt_by(cli, **choices):
    before = published(cli)
    context = build(cli, **choices)
    return {key for key, moment in published(cli).items() if before.get(key) != moment}, context.gateway.calls.total()


def test_unchanged_work_is_skipped_and_a_new_threshold_only_rescores(cli):
    build(cli)
    assert rebuilt_by(cli) == (set(), 0)
    cli.configure("[contamination]\nthresholds = { cosine-minilm = 0.0 }")
    assert rebuilt_by(cli) == ({"leaderboards"}, 0)
    assert cli.value("SELECT threshold FROM contamination_rates WHERE metric = 'cosine-minilm'") == 0


def test_one_more_domain_touches_no_other_slice(cli):
    build(cli, domains=["politics"])
    assert cli.value("SELECT count(*) FROM dropped WHERE reason = 'domain_not_selected'") == 2
    assert "en (finance, health" in cli.home.report("test").read_text()
    changed, _ = rebuilt_by(cli, domains=["finance"])
    assert {key for key in changed if "/en/finance" not in key} == {
        "claim_clusters",
        "benchmark_health",
        "leaderboards",
    }
    assert cli.value("SELECT count(*) FROM dropped WHERE reason = 'domain_not_selected'") == 0


def test_every_row_is_accounted_for_at_each_stage(cli):
    build(cli, languages=["en", "es", "fr", "ja", "pt", "de", "ko"])
    for stage, given, kept in [
        ("candidates", "SELECT note_id FROM notes", "candidates"),
        ("filtered_pairs", "SELECT item_id FROM candidates", "filtered_pairs"),
        ("extracted_claims", "SELECT item_id FROM filtered_pairs", "claims"),
    ]:
        fates = f"SELECT DISTINCT item_id FROM {kept} UNION ALL SELECT item_id FROM dropped WHERE stage = '{stage}'"
        assert sorted(cli.rows(fates)) == sorted(cli.rows(given))
    assert cli.rows("SELECT reason FROM dropped WHERE stage = 'filtered_pairs' ORDER BY 1") == [
        ("no_post",),
        ("post_in_other_language",),
    ]


def test_answers_to_an_old_prompt_never_reach_the_leaderboard(cli):
    build(cli)
    cli.home.write(cli.home.prompts / "closed_book.md", "# System\nBe brief.\n# User\n{{ claim | quote }}")
    assert "stale" in cli("status").stdout
    build_one(cli.home, "leaderboards", Scope("test"))
    assert ("closed-book",) not in cli.rows(f"SELECT system {OVERALL}")
    assert "answers of closed-book are missing or out of date" in cli.home.report("test").read_text()
    changed, calls = rebuilt_by(cli)
    assert {key.split("/")[-1] for key in changed} == {"closed-book", "leaderboards"}
    assert calls == cli.value("SELECT count(*) FROM claims WHERE split = 'test'")


def test_a_stage_whose_input_is_stale_says_what_to_materialize(cli):
    build(cli)
    cli.configure("[curation]\nmin_contradiction = 0.99")
    with pytest.raises(FactpipeError, match="extracted_claims is missing or out of date for test, en"):
        build_one(cli.home, "model_predictions", Scope("test", "en"))


def test_failed_calls_leave_a_system_unranked_until_the_next_run(cli, fake_models, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(fake_models, "reply", lambda *_: Response(text="the server is down", outcome="error"))
        result = cli("run", DEMO_ARCHIVE, "--snapshot", "test", "--language", "en", exit_code=1)
    assert "the server is down" in result.stderr
    assert "not ranked" in result.stdout
    assert "failed" in cli("status").stdout
    assert cli.rows(f"SELECT rank, errors = n {OVERALL} AND system = 'closed-book'") == [(None, True)]
    cli("run", DEMO_ARCHIVE, "--snapshot", "test", "--language", "en")
    assert cli.rows(f"SELECT rank > 0, errors {OVERALL} AND system = 'closed-book'") == [(True, 0)]


def test_no_note_on_the_post_and_nothing_later_reaches_a_system(cli, fake_models):
    build(cli)
    read = "(SELECT claim_id, unnest(evidence_ids) AS evidence_id FROM predictions) JOIN evidence e USING (evidence_id)"
    joined = f"FROM {read} JOIN claims c USING (claim_id) JOIN candidates n USING (item_id)"
    assert cli.value(f"SELECT count(*) {joined}") > 5
    assert cli.value(f"SELECT count(*) {joined} WHERE e.known_by > c.date OR e.post_id = n.post_id") == 0
    prompts = [request.messages[0].text for request in fake_models.asked if getattr(request, "choices", None)]
    tested = cli.rows("SELECT date::DATE, text FROM claims WHERE split = 'test'")
    assert sorted(prompts) == sorted(f'Date: {date}\nClaim: "{text}"' for date, text in tested)


def test_without_wordnet_the_run_goes_on_under_another_metric_name(cli, monkeypatch, tmp_path, caplog):
    monkeypatch.setenv("FACTPIPE_WORDNET", str(tmp_path))
    build(cli)
    assert cli.rows("SELECT DISTINCT metric FROM contamination ORDER BY 1") == [
        ("cosine-minilm",),
        ("meteor-no-synonyms",),
    ]
    assert "wordnet-base" in caplog.text


def test_an_archive_without_posts_ends_in_an_empty_leaderboard_that_says_why(cli, tmp_path):
    archive = shutil.copytree(DEMO_ARCHIVE, tmp_path / "drop", ignore=shutil.ignore_patterns("posts*"))
    result = cli("run", archive, "--language", "en")
    assert "no posts beside the notes" in result.stderr
    assert "no test claims" in result.stdout
