"""One job per kind of partition, since a job cannot mix them."""

import dagster as dg

from factpipe.defs.schedules import feeds_are_fresh
from factpipe.schema.vocabulary import INGEST_ASSETS, LANGUAGE_ASSETS, RANKING_ASSETS

ingest = dg.define_asset_job(
    "ingest",
    dg.AssetSelection.assets(*INGEST_ASSETS) - dg.AssetSelection.checks(feeds_are_fresh),
    description="From an archive to its candidates.",
)
build_language = dg.define_asset_job(
    "build_language", LANGUAGE_ASSETS, description="One language's benchmark, answers and contamination scores."
)
rank = dg.define_asset_job("rank", RANKING_ASSETS, description="A snapshot's leaderboards and report.")

JOBS = [ingest, build_language, rank]
