"""Ranks three local models on the benchmark `sample`, and tests one of them for contamination.

    python benchmarks/rank_sample.py NOTES_ARCHIVE --home FOLDER

The sample holds no note's text. Contamination is measured against the notes, so they are taken from the archive.
"""

import argparse
from pathlib import Path

import polars as pl

import factpipe
from factpipe.cli.results import print_results

CONFIG = """
[models]
"smollm2-1.7b" = { provider = "local", model = "HuggingFaceTB/SmolLM2-1.7B-Instruct" }
smolvlm-256m = { provider = "local", model = "HuggingFaceTB/SmolVLM-256M-Instruct" }

[systems]
smollm2-360m = { kind = "closed-book", model = "smollm2-360m" }
"smollm2-1.7b" = { kind = "closed-book", model = "smollm2-1.7b" }
smolvlm-256m = { kind = "closed-book", model = "smolvlm-256m" }

[contamination]
models = ["smollm2-360m"]
"""
PAIR_ACCURACY = """
SELECT system, round(100 * avg(both_right::INT), 1) AS both_right, round(100 * avg(said_true), 1) AS said_true
FROM (
    SELECT system, bool_and(verdict IS NOT DISTINCT FROM label) AS both_right,
        avg((verdict = 'supported')::INT) AS said_true
    FROM predictions JOIN claims USING (snapshot, claim_id) GROUP BY system, pair_id
)
GROUP BY system ORDER BY both_right DESC
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path)
    parser.add_argument("--home", type=Path, required=True)
    options = parser.parse_args()
    home = factpipe.open_home(options.home)
    home.paths.write(home.paths.config, CONFIG)
    notes = home.run(options.archive, snapshot="notes", until="raw_archive").table("notes")
    claims = pl.read_csv(Path(factpipe.__file__).with_name("sample") / "claims.csv", infer_schema=False)
    table = options.home / "sample.csv"
    claims.join(notes.select("note_id", explanation="text"), "note_id", "left", maintain_order="left").write_csv(table)
    print_results(home.run(table).store)
    print(home.sql(PAIR_ACCURACY))


if __name__ == "__main__":
    main()
