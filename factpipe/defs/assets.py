"""The asset graph. The work itself is in `factpipe.stages`."""

import dagster as dg

from factpipe.defs.materialize import Events, checks_of, materialize
from factpipe.defs.partitions import by_snapshot, by_snapshot_and_language
from factpipe.defs.resource import Factpipe


@dg.asset(partitions_def=by_snapshot, check_specs=checks_of("raw_archive"), group_name="ingest")
def raw_archive(context: dg.AssetExecutionContext, factpipe: Factpipe) -> Events:
    """The source's tables, typed, with the hash of each file."""
    yield from materialize(context, factpipe, "raw_archive")


@dg.asset(deps=[raw_archive], partitions_def=by_snapshot, check_specs=checks_of("candidates"), group_name="ingest")
def candidates(context: dg.AssetExecutionContext, factpipe: Factpipe) -> Events:
    """The items that pass the source's selection rules, with their language."""
    yield from materialize(context, factpipe, "candidates")


@dg.asset(deps=[candidates], partitions_def=by_snapshot, check_specs=checks_of("influence_scores"), group_name="ingest")
def influence_scores(context: dg.AssetExecutionContext, factpipe: Factpipe) -> Events:
    """Each candidate's reach, times the harm if it is false. Empty where the source has no indicators."""
    yield from materialize(context, factpipe, "influence_scores")


@dg.asset(
    deps=[candidates],
    partitions_def=by_snapshot_and_language,
    check_specs=checks_of("filtered_pairs"),
    group_name="benchmark",
)
def filtered_pairs(context: dg.AssetExecutionContext, factpipe: Factpipe) -> Events:
    """Each candidate beside its context, with a domain."""
    yield from materialize(context, factpipe, "filtered_pairs")


@dg.asset(
    deps=[filtered_pairs],
    partitions_def=by_snapshot_and_language,
    check_specs=checks_of("extracted_claims"),
    group_name="benchmark",
)
def extracted_claims(context: dg.AssetExecutionContext, factpipe: Factpipe) -> Events:
    """Standalone labelled claims, split into train and test."""
    yield from materialize(context, factpipe, "extracted_claims")


@dg.asset(
    deps=[extracted_claims],
    partitions_def=by_snapshot_and_language,
    check_specs=checks_of("evidence_library"),
    group_name="benchmark",
)
def evidence_library(context: dg.AssetExecutionContext, factpipe: Factpipe) -> Events:
    """Dated documents and their search index."""
    yield from materialize(context, factpipe, "evidence_library")


@dg.asset(
    deps=[extracted_claims, evidence_library, influence_scores],
    partitions_def=by_snapshot_and_language,
    check_specs=checks_of("model_predictions"),
    group_name="evaluation",
)
def model_predictions(context: dg.AssetExecutionContext, factpipe: Factpipe) -> Events:
    """One row per test claim and system."""
    yield from materialize(context, factpipe, "model_predictions")


@dg.asset(
    deps=[model_predictions],
    partitions_def=by_snapshot_and_language,
    check_specs=checks_of("explanation_scores"),
    group_name="evaluation",
)
def explanation_scores(context: dg.AssetExecutionContext, factpipe: Factpipe) -> Events:
    """Each system's explanations against the gold ones."""
    yield from materialize(context, factpipe, "explanation_scores")


@dg.asset(
    deps=[extracted_claims],
    partitions_def=by_snapshot_and_language,
    check_specs=checks_of("contamination_scores"),
    group_name="evaluation",
    # After the answers, which matter more where the budget runs out.
    op_tags={"dagster/priority": "-1"},
)
def contamination_scores(context: dg.AssetExecutionContext, factpipe: Factpipe) -> Events:
    """One row per test claim, model and metric."""
    yield from materialize(context, factpipe, "contamination_scores")


@dg.asset(
    deps=[evidence_library],
    partitions_def=by_snapshot_and_language,
    check_specs=checks_of("retrieval_scores"),
    group_name="evaluation",
)
def retrieval_scores(context: dg.AssetExecutionContext, factpipe: Factpipe) -> Events:
    """How much of each test claim's gold evidence each retriever finds."""
    yield from materialize(context, factpipe, "retrieval_scores")


@dg.asset(
    deps=[extracted_claims], partitions_def=by_snapshot, check_specs=checks_of("claim_clusters"), group_name="benchmark"
)
def claim_clusters(context: dg.AssetExecutionContext, factpipe: Factpipe) -> Events:
    """Each claim's twins across languages and snapshots, and when it was first seen."""
    yield from materialize(context, factpipe, "claim_clusters")


@dg.asset(
    deps=[model_predictions, explanation_scores, contamination_scores, retrieval_scores, claim_clusters],
    partitions_def=by_snapshot,
    check_specs=checks_of("leaderboards"),
    group_name="evaluation",
)
def leaderboards(context: dg.AssetExecutionContext, factpipe: Factpipe) -> Events:
    """Scores, intervals, tests and the report, over the slices built so far."""
    yield from materialize(context, factpipe, "leaderboards")
