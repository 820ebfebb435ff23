"""Kills a command at a random moment, checks that nothing is lost, and runs it again."""

import shutil
import sqlite3
import time
from contextlib import closing

import factpipe
from factpipe_tests.support.cli import Cli
from factpipe_tests.support.crashes import PROCESSES
from factpipe_tests.support.damage import make_home
from factpipe_tests.support.hosted_home import content

COMMANDS = ("edition", "evaluate", "release", "backup", "gc")
# A kill can come after the work is done, and these never replace their result.
_DONE_ALREADY = {"release": "releases/drop-2", "backup": "../backup"}


def _arguments(command, root, url):
    return {
        "edition": ["edition", "july", "--from", "drop-1"],
        "evaluate": ["evaluate", "june", "--model", "openai-compatible/new", "--base-url", f"{url}/v1"],
        "release": ["release", "--snapshot", "drop-2"],
        "backup": ["backup", root.parent / "backup"],
        "gc": ["gc", "--keep", "1"],
    }[command]


def _run(root, arguments, pipe):
    pipe.send("started")
    Cli(root)(*arguments)


def _is_made(root):
    status = factpipe.open_home(root).status().filter(snapshot="july", state="done")
    return {"claim_clusters", "benchmark_health"} <= set(status["asset"])


def _answers(home):
    with closing(sqlite3.connect(home.responses)) as store:
        return dict(store.execute("SELECT key, response FROM responses"))


class KilledCommands:
    def __init__(self, provider, folder):
        self._provider, self._folder, self._start = provider, folder, Cli(folder / "start")
        make_home(self._start, provider, folder)
        self._before, self._answers, self._undisturbed = content(self._start.home), _answers(self._start.home), {}

    def _begin(self, command):
        shutil.rmtree(self._folder / "try", ignore_errors=True)
        root = shutil.copytree(
            self._start.home.root, self._folder / "try" / "home", ignore=shutil.ignore_patterns("*-shm")
        )
        ours, theirs = PROCESSES.Pipe()
        process = PROCESSES.Process(target=_run, args=(root, _arguments(command, root, self._provider.url), theirs))
        process.start()
        ours.recv()
        return Cli(root), process

    def kill(self, command, rng):
        """Returns whether the command was still at work."""
        if command not in self._undisturbed:
            (cli, process), began = self._begin(command), time.monotonic()
            process.join()
            assert process.exitcode == 0
            self._undisturbed[command] = time.monotonic() - began, content(cli.home)
        seconds, expected = self._undisturbed[command]
        cli, process = self._begin(command)
        time.sleep(rng.random() * seconds * 0.9)
        process.kill()
        process.join()
        assert process.exitcode in (0, -9)
        root, left = cli.home.root, content(cli.home)
        assert _answers(cli.home).items() >= self._answers.items()
        assert all(left.get(key) == rows for key, rows in self._before.items() if expected.get(key) == rows)
        assert factpipe.open_home(root).check_files() == []
        if not (root / _DONE_ALREADY.get(command, "nothing")).exists() and not (
            command == "edition" and _is_made(root)
        ):
            cli(*_arguments(command, root, self._provider.url))
        assert content(cli.home) == expected
        if command == "release":
            factpipe.verify_release(root / _DONE_ALREADY[command])
        if command == "backup":
            assert content(Cli(root.parent / "backup").home) == expected
        assert not [*root.glob("releases/.*"), *root.parent.glob(".backup*")]
        return process.exitcode == -9
