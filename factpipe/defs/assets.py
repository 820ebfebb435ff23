"""The asset graph. The work itself is in `factpipe.stages`."""

from collections.abc import Callable

import dagster as dg

from factpipe.defs.materialize import Events, checks_of, materialize
from factpipe.defs.partitions import by_snapshot, by_snapshot_and_language
from factpipe.defs.resource import Factpipe
from factpipe.schema.vocabulary import ASSETS, LANGUAGE_ASSETS, Asset


def _asset(name: Asset, group: str, *deps: dg.AssetsDefinition) -> Callable[..., dg.AssetsDefinition]:
    return dg.asset(
        deps=deps,
        partitions_def=by_snapshot_and_language if name in LANGUAGE_ASSETS else by_snapshot,
        check_specs=checks_of(name),
        group_name=group,
        # In the order of ASSETS, so that a budget which runs out has gone to the answers first.
        op_tags={"dagster/priority": str(-ASSETS.index(name))},
    )


@_asset("raw_archive", "ingest")
def raw_archive(context: dg.AssetExecutionContext, factpipe: Factpipe) -> Events:
    """The source's tables, typed, with the hash of each file."""
    yield from materialize(context, factpipe, "raw_archive")


@_asset("candidates", "ingest", raw_archive)
def candidates(context: dg.AssetExecutionContext, factpipe: Factpipe) -> Events:
    """The items that pass the source's selection rules, with their language."""
    yield from materialize(context, factpipe, "candidates")


@_asset("influence_scores", "ingest", candidates)
def influence_scores(context: dg.AssetExecutionContext, factpipe: Factpipe) -> Events:
    """Each candidate's reach, times the harm if it is false. Empty where the source has no indicators."""
    yield from materialize(context, factpipe, "influence_scores")


@_asset("filtered_pairs", "benchmark", candidates)
def filtered_pairs(context: dg.AssetExecutionContext, factpipe: Factpipe) -> Events:
    """Each candidate beside its context, with a domain."""
    yield from materialize(context, factpipe, "filtered_pairs")


@_asset("extracted_claims", "benchmark", filtered_pairs)
def extracted_claims(context: dg.AssetExecutionContext, factpipe: Factpipe) -> Events:
    """Standalone labelled claims, split into train and test."""
    yield from materialize(context, factpipe, "extracted_claims")


@_asset("evidence_library", "benchmark", extracted_claims)
def evidence_library(context: dg.AssetExecutionContext, factpipe: Factpipe) -> Events:
    """Dated documents and their search index."""
    yield from materialize(context, factpipe, "evidence_library")


@_asset("model_predictions", "evaluation", extracted_claims, evidence_library, influence_scores)
def model_predictions(context: dg.AssetExecutionContext, factpipe: Factpipe) -> Events:
    """One row per test claim and system."""
    yield from materialize(context, factpipe, "model_predictions")


@_asset("explanation_scores", "evaluation", model_predictions)
def explanation_scores(context: dg.AssetExecutionContext, factpipe: Factpipe) -> Events:
    """Each system's explanations against the gold ones."""
    yield from materialize(context, factpipe, "explanation_scores")


@_asset("contamination_scores", "evaluation", extracted_claims)
def contamination_scores(context: dg.AssetExecutionContext, factpipe: Factpipe) -> Events:
    """One row per test claim, model and metric."""
    yield from materialize(context, factpipe, "contamination_scores")


@_asset("retrieval_scores", "evaluation", evidence_library)
def retrieval_scores(context: dg.AssetExecutionContext, factpipe: Factpipe) -> Events:
    """How much of each test claim's gold evidence each retriever finds."""
    yield from materialize(context, factpipe, "retrieval_scores")


@_asset("claim_clusters", "benchmark", extracted_claims)
def claim_clusters(context: dg.AssetExecutionContext, factpipe: Factpipe) -> Events:
    """Each claim's twins across languages and snapshots, and when it was first seen."""
    yield from materialize(context, factpipe, "claim_clusters")


@_asset(
    "leaderboards",
    "evaluation",
    model_predictions,
    explanation_scores,
    contamination_scores,
    retrieval_scores,
    claim_clusters,
)
def leaderboards(context: dg.AssetExecutionContext, factpipe: Factpipe) -> Events:
    """Scores, intervals, tests and the report, over the slices built so far."""
    yield from materialize(context, factpipe, "leaderboards")
