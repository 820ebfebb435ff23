"""Kills a run at seeded random moments of each stage, and checks what readers see and what resuming gives.

python -m benchmarks.crashes [--rounds 100]

A round is one kill. Each new home takes twelve, one in each stage. The model is the tests' scripted one.
"""

import argparse
import math
import tempfile
from collections import Counter
from pathlib import Path

from factpipe.assets import ASSETS
from factpipe.home import Home
from factpipe_tests.support.crashes import crash_in_each_stage, undisturbed
from factpipe_tests.support.hosted_home import config_for
from factpipe_tests.support.provider import Provider


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=100)
    rounds, kills = parser.parse_args().rounds, Counter()
    with Provider() as provider, tempfile.TemporaryDirectory() as folder:
        homes = [Home(Path(folder, str(number))) for number in range(math.ceil(rounds / len(ASSETS)) + 1)]
        for home in homes:
            home.write(home.config, config_for(provider).replace("models = []", "embedders = []"))
        expected, seconds = undisturbed(homes.pop())
        for seed, home in enumerate(homes):
            kills += crash_in_each_stage(home, expected, seconds, seed)
    print(f"{len(homes) * len(ASSETS)} rounds, in {kills.total()} of which the stage was still at work: {dict(kills)}")
    print("Readers saw whole slices only, and each resumed run gave the undisturbed result.")


if __name__ == "__main__":
    main()
