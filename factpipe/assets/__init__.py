"""One file per asset: its declaration, and how it plans and builds its slices."""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from factpipe.engine.graph import Graph

# Each names a module here with a `STAGE`. They run in this order, so a budget that runs out has gone to the answers.
ASSETS = (
    "raw_archive",
    "candidates",
    "influence_scores",
    "filtered_pairs",
    "extracted_claims",
    "evidence_library",
    "model_predictions",
    "explanation_scores",
    "contamination_scores",
    "retrieval_scores",
    "claim_clusters",
    "benchmark_health",
    "leaderboards",
)


@cache
def asset_graph() -> "Graph":
    """Import the assets. That waits until now, so that `factpipe --help` can list their names at once."""
    from factpipe.engine.graph import Graph

    return Graph(import_module(f"{__name__}.{name}").STAGE for name in ASSETS)
