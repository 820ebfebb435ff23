"""One job for each part of the graph."""

import dagster as dg

from factpipe.assets import asset_graph
from factpipe.defs.watch import HOME_CHECKS
from factpipe.engine.graph import BUILD_LANGUAGE, INGEST, RANK

_DESCRIPTIONS = {
    INGEST: "From an archive to its candidates.",
    BUILD_LANGUAGE: "One language's benchmark, answers and contamination scores.",
    RANK: "A snapshot's leaderboards and report.",
}
ASSET_JOBS = {
    job: dg.define_asset_job(
        job,
        dg.AssetSelection.assets(*(stage.name for stage in stages)) - dg.AssetSelection.checks(*HOME_CHECKS),
        description=_DESCRIPTIONS[job],
    )
    for job, stages in asset_graph().jobs.items()
}
