"""Runs every reasoning system on a small local model, on AVeriTeC and on the Chinese sample, through every metric.

python benchmarks/reasoners.py AVERITEC_JSON --home FOLDER
"""

import argparse
import subprocess
import sys
from pathlib import Path

CONFIG = """
models.small = { provider = "local", model = "HuggingFaceTB/SmolLM2-135M-Instruct" }
contamination.models = []
scoring = { judge = "small", bertscore = "mbert" }
[systems]
closed-book = { kind = "closed-book-explained", model = "small" }
gold = { kind = "rag", model = "small", track = "gold" }
rag = { kind = "rag", model = "small", track = "pooled" }
factisr = { kind = "factisr", model = "small", track = "pooled", sweep = { reflect = [true, false] } }
claimdecomp = { kind = "claimdecomp", model = "small", track = "pooled", max_steps = 3 }
programfc = { kind = "programfc", model = "smollm2-360m", track = "pooled", max_steps = 3 }
agent = { kind = "agent", model = "small", track = "pooled", max_steps = 3, top_k = 3 }
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("averitec", type=Path)
    parser.add_argument("--home", type=Path, required=True)
    args = parser.parse_args()
    args.home.mkdir(parents=True, exist_ok=True)
    (args.home / "factpipe.toml").write_text(CONFIG)
    sample = Path(__file__).parents[1] / "examples" / "trendfact"
    for choice in ([args.averitec, "--limit", "30"], [sample, "--system", "rag", "--system", "factisr"]):
        subprocess.run([sys.executable, "-m", "factpipe", "run", *choice, "--home", args.home], check=True)


if __name__ == "__main__":
    main()
