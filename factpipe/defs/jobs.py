"""One job per kind of partition, since a job cannot mix them."""

import dagster as dg

from factpipe.defs.assets import LANGUAGE_ASSETS, SNAPSHOT_ASSETS, claim_clusters, leaderboards
from factpipe.defs.schedules import feeds_are_fresh

ingest = dg.define_asset_job(
    "ingest",
    dg.AssetSelection.assets(*SNAPSHOT_ASSETS) - dg.AssetSelection.checks(feeds_are_fresh),
    description="From an archive to its candidates.",
)
build_language = dg.define_asset_job(
    "build_language", LANGUAGE_ASSETS, description="One language's benchmark, answers and contamination scores."
)
rank = dg.define_asset_job("rank", [claim_clusters, leaderboards], description="A snapshot's leaderboards and report.")

JOBS = [ingest, build_language, rank]
