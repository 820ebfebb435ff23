import base64
import json
import re

import pytest

from factpipe.util.errors import InputError
from factpipe_tests.support.reasoners import CLAIMS, PNG, SECRET, actions, fields, insatiable, outcomes, run
from factpipe_tests.support.server import Sent
from factpipe_tests.support.web import html

pytestmark = pytest.mark.usefixtures("fake_models")
AGENT = 'kind = "agent"\nmax_steps = 3\n'
CRAWL = "[crawl]\nenabled = true\nallow_private = true\nwayback = false\nseconds_per_host = 0\n"
ENCODED = base64.b64encode(PNG).decode()


def unseen(cli):
    return cli.rows("SELECT images_unseen FROM predictions WHERE system = 's' ORDER BY claim_id")


@pytest.mark.parametrize("form", ["file", "data", "link"])
def test_an_image_reaches_the_agent_when_it_looks(cli, provider, site, tmp_path, form):
    (tmp_path / "drop" / "pictures").mkdir(parents=True)
    (tmp_path / "drop" / "pictures" / "a.png").write_bytes(PNG)
    site.pages["/a.png"] = Sent(PNG)
    name = {"file": "pictures/a.png", "data": f"data:image/png;base64,{ENCODED}", "link": f"{site.url}/a.png"}[form]
    calls = run(cli, provider, tmp_path, AGENT, more=CRAWL, claims=[CLAIMS[0] | {"image": name}, CLAIMS[1]])
    assert [ENCODED in json.dumps(call.body) for call in calls] == [False, False, False, True]
    assert ("look" in actions(cli), "look" in actions(cli, "supported-2")) == (True, False)
    assert unseen(cli) == [(False,), (False,)]


def test_a_text_only_system_is_marked_and_a_changed_image_is_noticed(cli, provider, tmp_path):
    (tmp_path / "drop").mkdir()
    (tmp_path / "drop" / "a.png").write_bytes(PNG)
    claims = [CLAIMS[0] | {"image": "a.png"}, CLAIMS[1]]
    run(cli, provider, tmp_path, 'kind = "rag"', claims=claims)
    assert unseen(cli) == [(True,), (False,)]
    assert "not shown the images of 1 claims" in cli.value(
        "SELECT any_value(remark) FROM leaderboard WHERE system = 's'"
    )
    assert ENCODED in json.dumps(run(cli, provider, tmp_path, 'kind = "rag"\nimages = true', claims=claims)[-1].body)
    (tmp_path / "drop" / "a.png").write_bytes(b"GIF89a")
    assert "image/gif" in json.dumps(
        run(cli, provider, tmp_path, 'kind = "rag"\nimages = true', claims=claims)[-1].body
    )


@pytest.mark.parametrize(("name", "message"), [("../a.png", "not a file inside"), ("claims.csv", "is no JPEG")])
def test_only_images_inside_the_input_are_read(cli, provider, tmp_path, name, message):
    (tmp_path / "a.png").write_bytes(PNG)
    with pytest.raises(InputError, match=message):
        run(cli, provider, tmp_path, AGENT, claims=[CLAIMS[0] | {"image": name}])


def test_on_the_web_it_reads_only_earlier_pages_that_are_no_review(cli, provider, site, tmp_path):
    filler = " ".join(f"Sentence {n} is about the tides in the bay." for n in range(40))
    pages = {
        "/early": html(f"The harbour office says EARLY things. {filler} It ends in FOOTNOTE.", "2025-01-01"),
        "/later": html(f"LATER news. {filler}", "2025-07-01"),
        "/undated": html(f"UNDATED news. {filler}", None),
        "/fact-check/a": html(f"REVIEW. {filler}", "2025-01-01"),
        "/copy": html(SECRET, "2025-01-01"),
    }
    site.pages = pages | {"/search": {"results": [{"url": site.url + path, "title": "t"} for path in reversed(pages)]}}
    search = f'[search]\nengine = "searxng"\nbase_url = "{site.url}"\nseconds_between_queries = 0\n'
    calls = run(cli, provider, tmp_path, AGENT + 'search_in = "web"', more=CRAWL + search)
    _, _, results, _, page = calls[2].said
    assert ("EARLY" in results, "FOOTNOTE" in results, "FOOTNOTE" in page) == (True, False, True)
    assert not re.findall("SECRET|LATER|UNDATED|REVIEW", json.dumps([call.body for call in provider.calls]))
    assert "FOOTNOTE" in (cli.home.report("test").parent / "data" / "0.js").read_text("utf-8")


def test_the_cost_limit_holds_and_leaves_money_for_an_answer(cli, provider, tmp_path):
    run(cli, provider, tmp_path, 'kind = "agent"\nmax_steps = 50\nmax_tokens = 100\nmax_usd = 0.009')
    assert outcomes(cli) == [("answered", "refuted")] * 2
    assert 1 <= actions(cli).count("decide") < 10
    assert cli.value("SELECT max(usd) FROM predictions") <= 0.009
    before = len(provider.calls)
    run(cli, provider, tmp_path, 'kind = "agent"\nmax_usd = 0.0001')
    assert (outcomes(cli), len(provider.calls)) == ([("truncated", None)] * 2, before)


@pytest.mark.parametrize(
    ("action", "steps", "outcome"),
    [
        ({"tool": "answer"}, ["decide", "answer"], "answered"),
        ({"tool": "open", "argument": "http://127.0.0.1:9/"}, ["decide"] * 3 + ["answer"], "answered"),
        ({"tool": "shell"}, ["decide"], "unparsed"),
    ],
)
def test_it_stops_when_it_chooses_and_has_no_other_tools(cli, provider, tmp_path, action, steps, outcome):
    run(cli, provider, tmp_path, AGENT, lambda call: action if "tool" in fields(call) else insatiable(call))
    assert (actions(cli), outcomes(cli)[0][0]) == (steps, outcome)
