"""Runs a real vision model on claims about real photographs, with and without the pictures.

    pip install scikit-image
    python benchmarks/pictures.py --home FOLDER

The photographs come with scikit-image and scikit-learn, whose docs name their authors. They are in the public domain,
or under CC0 or CC BY 2.0. The claims are model-written.
"""

import argparse
import shutil
from importlib.util import find_spec
from pathlib import Path

import polars as pl

import factpipe
from factpipe.cli.results import print_results

CONFIG = """
models.eye = { provider = "local", model = "HuggingFaceTB/SmolVLM-256M-Instruct" }
contamination.models = []

[systems]
closed-book = { kind = "closed-book", model = "eye", images = true }
closed-book-blind = { kind = "closed-book", model = "eye", images = false }
agent = { kind = "agent", model = "eye", max_steps = 2, max_tokens = 120 }
"""
# The true detail comes first.
PAIRS = {
    "skimage/data/astronaut.png": (
        "The person in the picture wears {}.",
        "an orange space suit",
        "a black evening dress",
    ),
    "skimage/data/camera.png": ("The picture shows a man with {}.", "a camera on a tripod", "a dog on a lead"),
    "skimage/data/chelsea.png": ("The animal in the picture is a {}.", "cat", "horse"),
    "skimage/data/coffee.png": ("The picture shows {}.", "a cup of coffee", "a bowl of salad"),
    "skimage/data/coins.png": ("The picture shows rows of old {}.", "coins", "books"),
    "skimage/data/hubble_deep_field.jpg": ("The picture shows distant {}.", "galaxies", "mountains"),
    "skimage/data/brick.png": ("The surface in the picture is made of {}.", "bricks", "feathers"),
    "skimage/data/rocket.jpg": ("The picture shows {}.", "a rocket on its launch pad", "a ship in its harbour"),
    "sklearn/datasets/images/china.jpg": ("The building in the picture is a {}.", "Chinese pagoda", "glass skyscraper"),
    "sklearn/datasets/images/flower.jpg": ("The flower in the picture is {}.", "orange", "blue"),
}
PREFERENCE = """
SELECT system, count(*) FILTER (of_true > of_false) AS prefers_the_true_claim, count(*) AS pairs
FROM (
    SELECT system, pair_id, max(yes) FILTER (label = 'supported') AS of_true,
        max(yes) FILTER (label = 'refuted') AS of_false
    FROM (SELECT *, if(verdict = 'supported', confidence, 1 - confidence) AS yes FROM predictions WHERE confidence > 0)
    JOIN (SELECT claim_id, pair_id, label FROM claims) USING (claim_id) GROUP BY ALL
)
GROUP BY system ORDER BY system
"""


def write_table(folder):
    folder.mkdir(parents=True, exist_ok=True)
    rows = []
    for place, (frame, *details) in PAIRS.items():
        package, _, rest = place.partition("/")
        name = Path(shutil.copy(Path(find_spec(package).origin).parent / rest, folder)).name
        shared = {"image": name, "pair_id": name, "language": "en", "domain": "other", "date": "2025-06-01"}
        rows += [
            {"claim": frame.format(detail), "label": label, **shared}
            for label, detail in zip(("supported", "refuted"), details, strict=True)
        ]
    pl.DataFrame(rows).write_csv(folder / "claims.csv")
    # The agent runs only where there is something to search.
    (folder / "evidence.csv").write_text("text,published\nA photograph is made with a camera.,2020-01-01\n")
    return folder


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--home", type=Path, required=True)
    home = factpipe.open_home(parser.parse_args().home)
    home.paths.write(home.paths.config, CONFIG)
    print_results(home.run(write_table(home.paths.root / "photographs")).store)
    print(home.sql(PREFERENCE), home.sql("SELECT action, count(*) FROM traces WHERE system = 'agent' GROUP BY 1"))


if __name__ == "__main__":
    main()
