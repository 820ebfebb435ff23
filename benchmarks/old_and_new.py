"""The Déjà Vu analysis with a local model: old claims from AVeriTeC beside new ones from the sample, in English.

    python benchmarks/old_and_new.py AVERITEC_JSON NOTES_ARCHIVE --home FOLDER

The sample holds no note's text, so its oracles are taken from the archive.
"""

import argparse
from pathlib import Path

from rank_sample import sample_with_notes

import factpipe
from factpipe.cli.results import print_results

CONFIG = """
languages = ["en"]

[models.smollm2-360m]
provider = "local"
model = "HuggingFaceTB/SmolLM2-360M-Instruct"
cutoff = 2024-10-31  # the day of its release

[systems]
smollm2-360m = { kind = "closed-book", model = "smollm2-360m" }

[contamination]
false_positive_rate = 0.02
probes = ["cloze"]
"""
RATES = """SELECT snapshot, kind, metric, n, rate, rate_low, rate_high, controls,
    corrected, corrected_low, corrected_high, mean_oracle_size FROM contamination_rates"""
FIXED = """SELECT snapshot, avg(flag::INT) AS flagged, count(*) AS n FROM (
    SELECT snapshot, bool_and(score > if(metric = 'meteor', 0.25, 0.5)) AS flag FROM contamination
    WHERE status = 'scored' GROUP BY snapshot, claim_id) GROUP BY snapshot"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("averitec", type=Path)
    parser.add_argument("archive", type=Path)
    parser.add_argument("--home", type=Path, required=True)
    options = parser.parse_args()
    home = factpipe.open_home(options.home)
    home.paths.write(home.paths.config, CONFIG)
    print_results(home.run(options.averitec, snapshot="averitec", limit=120).store)
    print_results(home.run(sample_with_notes(home, options.archive)).store)
    for query in (RATES, FIXED):
        print(home.sql(query).write_csv(float_precision=3))


if __name__ == "__main__":
    main()
