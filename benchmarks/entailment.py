"""How well each contamination metric agrees with people's ratings of how far evidence covers its reference.

python benchmarks/entailment.py RATINGS_JSONL

Each line has `reference` and `predicted`, which are lists of texts, and `coverage`. FACTPIPE_HOME keeps the answers.
"""

import json
import sys
from pathlib import Path

import numpy as np
from scipy.stats import bootstrap, spearmanr

import factpipe


def with_interval(statistic, *columns):
    found = bootstrap(columns, statistic, paired=True, vectorized=False, n_resamples=2000, method="percentile", rng=0)
    return f"{statistic(*columns):.2f} [{found.confidence_interval.low:.2f}, {found.confidence_interval.high:.2f}]"


def agreement(scores, ratings):
    return spearmanr(scores, ratings).statistic


def main():
    rows = [json.loads(line) for line in Path(sys.argv[1]).read_text("utf-8").splitlines()]
    ratings, scores = np.array([row["coverage"] for row in rows]), {}
    for metric in ("meteor", "cosine-minilm", "entailment"):
        scores[metric] = np.array([factpipe.contamination_score(r["reference"], r["predicted"], metric) for r in rows])
        print(f"{metric}: Spearman {with_interval(agreement, scores[metric], ratings)} on {len(rows)} ratings")
    both = scores["entailment"], scores["meteor"], ratings
    print("entailment minus meteor:", with_interval(lambda a, b, own: agreement(a, own) - agreement(b, own), *both))


if __name__ == "__main__":
    main()
