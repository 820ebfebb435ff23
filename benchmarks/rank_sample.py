"""Ranks three local models on the benchmark `sample`, and tests one of them for contamination.

    python benchmarks/rank_sample.py NOTES_ARCHIVE --home FOLDER

The sample holds no note's text. Contamination is measured against the notes, so they are taken from the archive.
Without bfloat16, the three models take over 20 GB of memory together.
"""

import argparse
from pathlib import Path

import polars as pl

import factpipe
from factpipe.cli.results import print_results

CONFIG = """
[models]
"smollm2-1.7b" = { provider = "local", model = "HuggingFaceTB/SmolLM2-1.7B-Instruct" }
smollm3-3b = { provider = "local", model = "HuggingFaceTB/SmolLM3-3B" }

[systems]
smollm2-360m = { kind = "closed-book", model = "smollm2-360m" }
"smollm2-1.7b" = { kind = "closed-book", model = "smollm2-1.7b" }
smollm3-3b = { kind = "closed-book", model = "smollm3-3b" }

[contamination]
models = ["smollm2-360m"]
"""


def sample_with_notes(home, archive):
    notes = home.run(archive, snapshot="notes", until="raw_archive").table("notes")
    claims = pl.read_csv(Path(factpipe.__file__).with_name("sample") / "claims.csv", infer_schema=False)
    table = home.paths.root / "sample.csv"
    claims.join(notes.select("note_id", explanation="text"), "note_id", "left", maintain_order="left").write_csv(table)
    return table


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path)
    parser.add_argument("--home", type=Path, required=True)
    options = parser.parse_args()
    home = factpipe.open_home(options.home)
    home.paths.write(home.paths.config, CONFIG)
    print_results(home.run(sample_with_notes(home, options.archive)).store)


if __name__ == "__main__":
    main()
