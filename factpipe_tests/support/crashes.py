"""Kills a run at a random moment of a stage, reads the warehouse, and resumes."""

import multiprocessing
import random
import time
from collections import Counter

import duckdb

from factpipe.assets import ASSETS, asset_graph
from factpipe.engine.build import refresh_warehouse
from factpipe.engine.stage import Scope
from factpipe_tests.support.archives import DEMO_ARCHIVE, build_one
from factpipe_tests.support.hosted_home import content

PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(
    [
        __name__,
        "factpipe.defs.launch",
        "great_expectations",
        "sklearn.linear_model",
        "nltk",
        "factpipe.api",
        "factpipe.cli",
    ]
)


def build_stages(home, assets, pipe=None):
    for asset in assets:
        pipe and pipe.send(asset)
        build_one(
            home,
            asset,
            Scope("test", "en" if asset_graph().stages[asset].grain == "language" else None, path=DEMO_ARCHIVE),
        )
        refresh_warehouse(home)


def _started(home, assets):
    ours, theirs = PROCESSES.Pipe()
    process = PROCESSES.Process(target=build_stages, args=(home, assets, theirs))
    process.start()
    theirs.close()
    ours.recv()
    return process, ours


def undisturbed(home):
    """The result, and how long each stage takes in a process of its own."""
    seconds = {}
    for asset in ASSETS:
        (process, _), began = _started(home, [asset]), time.monotonic()
        process.join()
        assert process.exitcode == 0
        seconds[asset] = time.monotonic() - began
    return content(home), seconds


def assert_whole(home, expected):
    """Each slice that a reader sees is the finished one, through `factpipe sql` and through the database file."""
    for key, rows in content(home).items():
        assert rows == expected[key], key
    if home.database.exists():
        with duckdb.connect(home.database, read_only=True) as database:
            for *key, count in database.sql(
                "SELECT snapshot, language, domain, count(*) FROM claims GROUP BY ALL"
            ).fetchall():
                assert count == len(expected["claims", *key])


def crash_in_each_stage(home, expected, seconds, seed):
    """Returns, by stage, the kills that met a process which was still at work."""
    rng, hits = random.Random(seed), Counter()
    for asset in ASSETS:
        process, _ = _started(home, [asset])
        time.sleep(rng.random() * seconds[asset] * 0.9)
        process.kill()
        process.join()
        assert process.exitcode in (0, -9)
        hits[asset] += process.exitcode == -9
        assert_whole(home, expected)
        build_stages(home, [asset])
    assert content(home) == expected
    return hits
