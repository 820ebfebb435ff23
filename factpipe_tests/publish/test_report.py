import shutil

import pytest

from factpipe_tests.support.archives import DEMO_ARCHIVE, build
from factpipe_tests.support.browser import open_page


@pytest.mark.usefixtures("fake_models")
def test_the_report_shows_the_stored_numbers_and_loads_nothing(cli, tmp_path):
    archive = shutil.copytree(DEMO_ARCHIVE, tmp_path / "drop")
    (archive / "posts.jsonl").rename(archive / "posts <img src=x>.jsonl")
    build(cli, archive, languages=["en", "ja"])
    with open_page(viewport={"width": 390, "height": 800}) as (page, outside):
        page.goto(cli.home.report("test").as_uri())
        shown = [row.locator("td").all_inner_texts() for row in page.locator("table").first.locator("tr").all()[1:]]
        assert page.locator("figure svg").count() == 3
        assert page.locator("img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        text = page.inner_text("main")
    stored = cli.rows(
        "SELECT system, macro_f1 FROM leaderboard WHERE (language, domain, subset) = ('all', 'all', 'all')"
    )
    assert {row[1]: row[2].split()[0] for row in shown} == {name: f"{100 * f1:.1f}" for name, f1 in stored}
    assert "Extractive claims quote their source" in text
    assert "its model labelled the claims" in text
    assert "posts <img src=x>.jsonl" in text
    assert outside == []
