import shutil
import time

import dagster as dg

from factpipe.defs.launch import open_instance
from factpipe_tests.support.archives import DEMO_ARCHIVE
from factpipe_tests.support.hosted_home import config_for, earlier_demo
from factpipe_tests.support.services import ROOT, running
from factpipe_tests.support.waiting import wait_until


def test_two_drops_reach_their_leaderboards_with_nobody_present(cli, provider, tmp_path):
    home = cli.home
    cli.configure(config_for(provider))
    earlier_demo(home.inbox / "notes-2025-05-08")
    daemon = ["dagster-daemon", "run", "--workspace", ROOT / "workspace.yaml"]
    with open_instance(home) as instance, running(daemon, tmp_path / "log", DAGSTER_HOME=home.dagster):
        wait_until(lambda: provider.calls, 300)
        second = shutil.copytree(DEMO_ARCHIVE, home.inbox / "notes-2025-05-11", ignore=lambda *_: ["notes-00000.tsv"])
        lines = (DEMO_ARCHIVE / "notes-00000.tsv").read_bytes().splitlines(keepends=True)
        with (second / "notes-00000.tsv").open("wb", buffering=0) as file:
            # It goes on growing until the sensor has had nothing else to do for two ticks.
            file.writelines(lines[:-3])
            rest, ticks = iter(b"".join(lines[-3:])), 10
            while (ticks := ticks - home.report("notes-2025-05-08").exists()) > 0:
                file.write(bytes([next(rest)]))
                time.sleep(1)
            file.write(bytes(rest))
        wait_until(home.report("notes-2025-05-11").exists, 300)
        ingests = instance.get_runs(dg.RunsFilter(job_name="ingest"))
    assert sorted(run.tags["dagster/partition"] for run in ingests) == ["notes-2025-05-08", "notes-2025-05-11"]
    assert cli.rows("SELECT count(*) FROM notes GROUP BY snapshot ORDER BY snapshot") == [(39,), (42,)]
    assert cli.value("SELECT count(DISTINCT (snapshot, system)) FROM leaderboard") == 8
