import re
import sys
from pathlib import Path

import pytest

from factpipe_tests.support.archives import build
from factpipe_tests.support.reasoners import CLAIMS, QUIET, actions, outcomes, write_benchmark

pytestmark = pytest.mark.usefixtures("fake_models")
CHECKER = """
seen = []
def check(case):
    seen.append((case, case.search("harbour", 20)))
    return {"1": lambda: 1 / 0, "2": lambda: "Who knows?"}.get(case.text[-1], lambda: {"verdict": False, "usd": 0.5})()
"""


@pytest.fixture
def own(cli, monkeypatch):
    def write(source, name="mine"):
        monkeypatch.setattr(sys, "path", list(sys.path))
        sys.modules.pop(name, None)
        cli.home.write(cli.home.root / f"{name}.py", source)
        cli.configure(f'{QUIET}[systems.s]\nkind = "custom"\nfunction = "{name}:check"')

    return write


def test_it_sees_no_answer_and_only_a_failed_claim_is_asked_again(cli, own, tmp_path):
    own(CHECKER)
    drop = write_benchmark(
        tmp_path / "drop", [*({"id": n, "claim": f"Rumour {n}", "label": "refuted"} for n in "12"), CLAIMS[0]]
    )
    build(cli, drop)
    assert outcomes(cli) == [("error", None), ("unparsed", None), ("answered", "refuted")]
    assert cli.rows("SELECT answer FROM predictions WHERE outcome = 'error'") == [
        ("ZeroDivisionError: division by zero",)
    ]
    assert (actions(cli), cli.value("SELECT max(usd) FROM predictions")) == (["search", "answer"], 0.5)
    seen = sys.modules["mine"].seen
    assert {document.text[:5] for _, found in seen for document in found} == {"EARLY"}
    assert set(vars(seen[0][0])) == {"text", "date", "language", "labels", "images", "search"}
    build(cli, drop)
    assert [case.text for case, _ in seen[3:]] == ["Rumour 1"]


def test_the_example_in_the_docs_runs_and_an_edit_runs_it_again(cli, own, tmp_path):
    (example,) = re.findall(
        r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/systems.md").read_text(), re.DOTALL
    )
    for source, verdict in ((example, "refuted"), ("def check(case): return True", "supported")):
        own(source)
        build(cli, write_benchmark(tmp_path / "drop"))
        assert outcomes(cli) == [("answered", verdict)] * 2


def test_a_missing_module_is_a_config_error(cli):
    cli.configure('[systems.s]\nkind = "custom"\nfunction = "no.such:check"')
    assert '"no.such" is neither installed nor a file' in cli("status", exit_code=2).stderr
