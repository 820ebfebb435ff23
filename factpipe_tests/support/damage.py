"""Damages one file of a home, and checks that each command gives the right result or names that file."""

import json
import random
import shutil

from click.testing import CliRunner

from factpipe.cli import main
from factpipe_tests.support.archives import DEMO_ARCHIVE
from factpipe_tests.support.hosted_home import config_for, earlier_demo

HARMS = ("cut", "emptied", "deleted", "changed")
_SCORES = "SELECT system, macro_f1 FROM leaderboard WHERE snapshot = '{}' ORDER BY ALL"


def make_home(cli, provider, folder):
    cli.configure(config_for(provider, top='domains = ["politics"]\n'))
    archives = {"drop-1": earlier_demo(folder / "drop-1"), "drop-2": DEMO_ARCHIVE}
    for name, path in archives.items():
        cli("run", path, "--snapshot", name)
    cli("edition", "june", "--from", "drop-2")
    return archives


def kinds_of_file(root):
    """The files that factpipe itself wrote, by kind. The config is the user's, and locks hold nothing."""
    kinds = {}
    for path in sorted(root.rglob("*")):
        parts = path.relative_to(root).parts
        is_ours = parts[0] not in ("tmp", "factpipe.toml") and not path.name.endswith((".lock", "-wal", "-shm"))
        if path.is_file() and is_ours and path.stat().st_size:
            kind = (
                "index"
                if "bm25" in path.parent.name
                else path.suffix
                if parts[0] != "data"
                else path.name.split("-")[0]
            )
            kinds.setdefault((parts[0], kind if parts[0] != "reports" else ""), []).append(path.relative_to(root))
    return kinds


def harm(path, how, rng):
    whole = bytearray(path.read_bytes())
    if how == "changed":
        whole[rng.randrange(len(whole))] ^= rng.randrange(1, 256)
    path.unlink()
    if how != "deleted":
        path.write_bytes({"cut": whole[: rng.randrange(len(whole))], "emptied": b"", "changed": whole}[how])


class Trial:
    def __init__(self, cli, provider, folder):
        self.cli, self.provider, self.folder = cli, provider, folder
        self.archives = make_home(cli, provider, folder)
        self.scores = {name: cli.objects(_SCORES.format(name)) for name in self.archives}
        self.spent = cli.value("SELECT sum(usd) FROM spend")
        self.kinds = kinds_of_file(cli.home.root)

    def run(self, relative, how, seed):
        root = self.folder / f"hurt-{seed}"
        shutil.copytree(self.cli.home.root, root, ignore=shutil.ignore_patterns("*-shm"))
        harm(root / relative, how, random.Random(seed))
        # A changed byte in Dagster's history may show only as a record that it cannot read.
        name = str(root / ("dagster" if relative.parts[0] == "dagster" else relative))
        is_in_the_store = relative.name.startswith("responses")

        def command(*arguments, must_work=False):
            result = CliRunner().invoke(main, ["--home", str(root), *map(str, arguments)], catch_exceptions=False)
            is_named = name in result.stderr or (is_in_the_store and str(root / "responses") in result.stderr)
            assert not result.exit_code or (is_named and not must_work), (relative, how, arguments, result.output)
            return None if result.exit_code else result

        def assert_scores(snapshot, must_work=False):
            if result := command("sql", _SCORES.format(snapshot), "--format", "json", must_work=must_work):
                assert json.loads(result.stdout) == self.scores[snapshot] or name in result.stderr, (relative, how)

        command("sql", "SELECT 1", must_work=True)
        status, files = command("status"), command("check", "--home-files")
        if relative.suffix == ".parquet" and relative.parts[0] == "data":
            assert (name in status.stderr, files) == (True, None), (relative, how)
        if result := command("sql", "SELECT sum(usd) AS usd FROM spend", "--format", "json"):
            assert abs(json.loads(result.stdout)[0]["usd"] - self.spent) < 1e-12, (relative, how)
        command("diff", *self.archives)
        for snapshot in self.archives:
            assert_scores(snapshot, must_work=snapshot not in relative.parts and "@shared" not in relative.parts)
        is_apart = relative.parts[:2] in (("data", "drop-1"), ("data", "june"), ("editions", "june"))
        command("release", "--snapshot", "drop-2", must_work=is_apart)
        command("run", self.archives["drop-2"], "--snapshot", "drop-2", must_work=is_apart)
        command("gc", must_work=not is_in_the_store)
        command("backup", self.folder / f"backup-{seed}")
        calls = len(self.provider.calls)
        command("check", "--home-files", "--mend")
        for snapshot, path in self.archives.items():
            command("run", path, "--snapshot", snapshot, must_work=relative.parts[0] != "dagster")
            assert_scores(snapshot, must_work=True)
        assert len(self.provider.calls) == calls or is_in_the_store, (relative, how)
        shutil.rmtree(root)
