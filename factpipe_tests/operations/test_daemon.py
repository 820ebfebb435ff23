import shutil
import time

import dagster as dg

from factpipe.defs.launch import open_instance
from factpipe_tests.support.archives import DEMO_ARCHIVE
from factpipe_tests.support.browser import open_page
from factpipe_tests.support.hosted_home import config_for, earlier_demo
from factpipe_tests.support.services import free_port, running
from factpipe_tests.support.waiting import wait_until


def test_two_drops_reach_their_leaderboards_with_nobody_present(cli, provider, tmp_path):
    home = cli.home
    cli.configure(config_for(provider))
    earlier_demo(home.inbox / "notes-2025-05-08")
    port = free_port()
    with open_instance(home) as instance, running(["factpipe", "ui", "--port", str(port)], tmp_path / "log"):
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
        look_in_a_browser(cli, f"http://127.0.0.1:{port}")
    assert sorted(run.tags["dagster/partition"] for run in ingests) == ["notes-2025-05-08", "notes-2025-05-11"]
    assert cli.rows("SELECT count(*) FROM notes GROUP BY snapshot ORDER BY snapshot") == [(39,), (42,)]
    assert cli.value("SELECT count(DISTINCT (snapshot, system)) FROM leaderboard") == 8


def look_in_a_browser(cli, address):
    with open_page() as (page, _):
        page.set_default_timeout(120_000)
        cli.configure(cli.home.config.read_text() + 'new = { kind = "closed-book", model = "m", max_tokens = 30 }')
        page.goto(f"{address}/assets/leaderboards?view=partitions&partition=notes-2025-05-08")
        with page.context.expect_page() as opened:
            page.get_by_text("/reports/notes-2025-05-08/index.html").click()
        opened.value.get_by_text("wording-only").first.wait_for()
        # The explorer's scripts must work in the sandbox that the reports are served in.
        opened.value.goto(f"{address}/reports/notes-2025-05-08/claims.html")
        opened.value.get_by_text(
            cli.value("SELECT min(text) FROM claims WHERE split = 'test' AND snapshot LIKE '%08'")
        ).first.wait_for()
        page.goto(f"{address}/assets/model_predictions?view=checks&checkDetail=up_to_date")
        page.get_by_text("new is missing").first.wait_for()
