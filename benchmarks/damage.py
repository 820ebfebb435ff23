"""Damages one file of a home at a time, and checks that each command gives the right result or names that file.

python -m benchmarks.damage [--rounds 60] [--seed 0]

The rounds take the kinds of file in turn. The model is the tests' scripted one.
"""

import argparse
import random
import tempfile
from itertools import cycle
from pathlib import Path

from factpipe_tests.support.cli import Cli
from factpipe_tests.support.damage import HARMS, Trial
from factpipe_tests.support.provider import Provider


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=60)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    with Provider() as provider, tempfile.TemporaryDirectory() as folder:
        trial, rng, failed = Trial(Cli(Path(folder, "home")), provider, Path(folder)), random.Random(args.seed), 0
        kinds = cycle(rng.sample(sorted(trial.kinds), len(trial.kinds)))
        for number in range(args.rounds):
            file, how = rng.choice(trial.kinds[next(kinds)]), rng.choice(HARMS)
            try:
                trial.run(file, how, 1000 * args.seed + number)
            except Exception as error:
                failed += 1
                print(f"{file}, {how}: {error!r:.900}", flush=True)
    print(f"{args.rounds} rounds over {len(trial.kinds)} kinds of file, of which {failed} failed.")
    raise SystemExit(failed > 0)


if __name__ == "__main__":
    main()
