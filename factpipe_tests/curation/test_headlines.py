"""Hot lists. The headlines here are model-written."""

import json
from collections import Counter

import pytest

from factpipe_tests.support.archives import build, real_data
from factpipe_tests.support.provider import curate

pytestmark = pytest.mark.usefixtures("fake_models")
FATES = {
    "影星新剧开播": "entertainment",
    "你知道这座桥吗": "question_or_clickbait",
    "春天真美好": "nothing_checkable",
    "青岚港": "bare_noun_phrase",
    "某学生的住址曝光": "sensitive",
    "白鹭湖水位下降": "no_evidence",
    "北门停电三小时": "attributes_disagree",
    "南山隧道贯通": "verdicts_disagree",
    "东站客流创新高": "explanation_fails",
}
FLAWS = {
    "is entertainment": "entertainment",
    "teases": "question_or_clickbait",
    "holds nothing": "nothing_checkable",
    "only names": "bare_noun_phrase",
    "too sensitive": "sensitive",
}


def editor(call):
    fate = FATES.get(call.quoted("Headline") or call.quoted("Claim"))
    if call.system.startswith("You sort"):
        return {"applies": any(cue in call.system and fate == flaw for cue, flaw in FLAWS.items())}
    if call.system.startswith("You turn"):
        return {"claim": call.quoted("Headline")}
    if call.system.startswith("You label"):
        return {"evidence": [1], "explanation": "报道如此。", "label": "supported", "risk": 3}
    if call.system.startswith("You give a second"):
        return {"label": "nei" if fate == "verdicts_disagree" else "supported"}
    if call.system.startswith("You review"):
        return {
            "reason": "r",
            "holds": fate != ("explanation_fails" if call.quoted("Explanation") else "attributes_disagree"),
        }
    return curate(call)


@pytest.fixture
def hot_list(tmp_path):
    titles = [*FATES, "青岚港大桥今日正式通车", "青岚港大桥今日通车", "西城新建两所小学"]
    entries = [
        {
            "title": t,
            "hot": 1,
            "readCount": "1.2万",
            "description": "" if FATES.get(t) == "no_evidence" else f"据报道，{t}。",
        }
        for t in titles
    ]
    entries.append({"title": "广告", "hot": 1, "ads": True})
    (path := tmp_path / "weibo-2025-03-24.json").write_text(json.dumps(entries))
    return path


@pytest.fixture
def _editing(cli, provider):
    provider.reply = editor
    cli.configure(provider.toml(concurrency=15) + '[curation]\nmodel = "m"\n[scoring]\ndraws = 100\n')


def test_without_a_curation_model_the_run_says_so_before_any_work(cli, hot_list):
    assert "[curation] model" in cli("run", hot_list, exit_code=2).stderr
    assert not cli.home.data.exists()


@pytest.mark.usefixtures("_editing")
def test_each_filter_and_review_drops_with_its_own_reason(cli, provider, hot_list):
    foretold = cli("run", hot_list, "--dry-run").stdout
    assert ("Reviewing explanations" in foretold, provider.asked) == (True, [])
    build(cli, hot_list, ["zh"])
    fates = dict(cli.rows("SELECT text, reason FROM dropped JOIN items USING (item_id)"))
    assert {title: fates.pop(title) for title in FATES} == FATES
    assert list(fates.values()) == ["overlapping"]
    claims = "SELECT label, explanation, risk, date, method, len(gold_evidence), count(*) FROM claims GROUP BY ALL"
    assert cli.rows(claims) == [("supported", "报道如此。", 3, "2025-03-23T16:00:00", "model-written", 1, 2)]
    assert cli.value("SELECT r5 FROM recalls LIMIT 1") == 1
    votes = Counter((call.system, call.user) for call in provider.calls if call.system.startswith("You sort"))
    assert set(votes.values()) == {2}
    assert not any("supported" in call.user for call in provider.calls if call.system.startswith("You give a second"))


@pytest.mark.usefixtures("_editing")
def test_a_split_vote_goes_to_a_third(cli, provider, hot_list):
    ballots = iter([True, False, False])
    provider.reply = lambda call: (
        {"applies": next(ballots)} if "teases" in call.system and "西城" in call.user else editor(call)
    )
    build(cli, hot_list, ["zh"], systems=["majority"])
    assert next(ballots, None) is None
    assert cli.value("SELECT count(*) FROM claims WHERE text LIKE '西城%'") == 1


@pytest.mark.usefixtures("_editing")
def test_search_gives_evidence_to_a_headline_that_has_no_description(cli, site, hot_list):
    site.pages["/search"] = {"results": [{"url": "https://news.example/1", "title": "白鹭湖水位下降两米"}]}
    search = f'[search]\nengine = "searxng"\nbase_url = "{site.url}"\nseconds_between_queries = 0'
    cli.configure(cli.home.config.read_text() + search)
    build(cli, hot_list, ["zh"], systems=["majority"])
    assert cli.value("SELECT evidence_urls FROM claims WHERE text = '白鹭湖水位下降'") == ["https://news.example/1"]


@pytest.mark.usefixtures("_editing")
def test_the_real_lists_are_all_accounted_for(cli):
    cli("run", real_data("hot-lists"), "--until", "extracted_claims", "--limit", 60)
    assert cli.value("SELECT (FROM dropped SELECT count(*)) + (FROM claims SELECT count(*))") == 431 + 51 + 122
    assert cli.value("SELECT count(*) FROM claims") > 10
