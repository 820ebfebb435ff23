"""Times `factpipe run --until candidates` beside the pandas baseline, and checks that both select alike.

python benchmarks/ingest.py [--source ARCHIVE] [--notes 2500000]
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil
from scale_archive import scale_archive

HERE = Path(__file__).parent
COUNTS = """SELECT (FROM notes SELECT count(*)) AS notes, (FROM candidates SELECT count(*)) AS candidates,
    (FROM dropped SELECT count(*)) AS dropped"""


class Measured(NamedTuple):
    seconds: float
    gigabytes: float
    """The peak resident memory of the process and its children together."""
    output: str


def measure(*arguments: str | Path) -> Measured:
    started, peak = time.monotonic(), 0
    process = psutil.Popen([sys.executable, *arguments], stdout=subprocess.PIPE, text=True)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(p.memory_info().rss for p in (process, *process.children(recursive=True))))
        time.sleep(0.1)
    if process.returncode:
        sys.exit(f"{arguments} failed.")
    return Measured(time.monotonic() - started, peak / 1e9, process.stdout.read())


def ingest(archive: Path, home: Path) -> Measured:
    shutil.rmtree(home, ignore_errors=True)
    home.mkdir()
    (home / "factpipe.toml").write_text("[selection]\nsince = 2025-01-01\nuntil = 2025-12-31\n")
    return measure("-m", "factpipe", "run", archive, "--until", "candidates", "--home", home)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--source", type=Path, default=HERE.parent / "factpipe" / "demo")
    parser.add_argument("--notes", type=int, default=2_500_000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        archive, home = Path(folder, "archive"), Path(folder, "home")
        scale_archive(args.source, archive, args.notes)
        os.sync()
        # Around the baseline, since a short run feels the machine's changes of speed the most.
        before = ingest(archive, home)
        baseline = measure(HERE / "baseline_ingest.py", archive)
        runs = sorted([before, *(ingest(archive, home) for _ in range(2))])
        ours = runs[1]._replace(gigabytes=max(run.gigabytes for run in runs))
        (counts,) = json.loads(measure("-m", "factpipe", "sql", COUNTS, "--format", "json", "--home", home).output)
    seconds = ", ".join(f"{run.seconds:.1f}" for run in runs)
    selected = int(baseline.output.split()[0])
    print(f"baseline  {baseline.seconds:6.1f} s  {baseline.gigabytes:.2f} GB  {selected:,} selected")
    print(f"factpipe  {ours.seconds:6.1f} s  {ours.gigabytes:.2f} GB  {counts}")
    print(f"{baseline.seconds / ours.seconds:.1f} times as fast, by the median of {seconds} s")
    if counts != {"notes": args.notes, "candidates": selected, "dropped": args.notes - selected}:
        sys.exit("The counts differ from the baseline's.")


if __name__ == "__main__":
    main()
