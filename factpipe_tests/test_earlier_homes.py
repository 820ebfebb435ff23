import json
import shutil
from pathlib import Path

import pytest

from factpipe.cli.results import print_results
from factpipe.warehouse.store import SnapshotStore
from factpipe_tests.support.archives import build

HOMES = sorted((Path(__file__).parent / "fixtures").glob("home-*.zip"))


def test_there_is_one():
    assert HOMES


@pytest.mark.parametrize("packed", HOMES, ids=lambda path: path.stem)
def test_it_opens_whole_and_nothing_is_paid_for_again(cli, packed):
    shutil.unpack_archive(packed, cli.home.root)
    views = json.loads((cli.home.root / "views.json").read_text())

    def assert_unchanged(name):
        columns = ", ".join(f'"{column}"' for column in views[name][0])
        assert sorted(map(repr, cli.objects(f"SELECT {columns} FROM {name}"))) == sorted(map(repr, views[name])), name

    assert all(views[name] for name in ("leaderboard", "spend", "judgements", "calibration", "traces"))
    for name in filter(views.get, views):
        assert_unchanged(name)
    assert "verifies" in cli("release", "--verify", cli.home.root / "releases" / "drop").stdout
    cli("report")
    assert "candidates done, leaderboards done" in cli("status").stdout
    print_results(SnapshotStore(cli.home, "drop"))

    shutil.rmtree(cli.home.data)
    assert build(cli, cli.home.inbox / "drop", ["en", "es", "fr", "ja", "pt"], "drop").gateway.calls.total() == 0
    for name in ("claims", "predictions", "corrections", "spend"):
        assert_unchanged(name)
