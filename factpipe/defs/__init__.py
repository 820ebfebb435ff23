"""The Dagster code location."""

import dagster as dg

from factpipe.defs import assets
from factpipe.defs.jobs import JOBS
from factpipe.defs.refresh import refresh
from factpipe.defs.resource import Factpipe
from factpipe.defs.schedules import check_feeds, feeds_are_fresh, fetch_claimreview, fetch_notes
from factpipe.defs.sensors import end_dead_runs, rank_after_builds, register_partitions

defs = dg.Definitions(
    assets=dg.load_assets_from_modules([assets]),
    jobs=JOBS,
    asset_checks=[feeds_are_fresh],
    sensors=[register_partitions, refresh, rank_after_builds, end_dead_runs],
    schedules=[fetch_notes, fetch_claimreview, check_feeds],
    resources={"factpipe": Factpipe()},
    # A process per step would load the models again for each.
    executor=dg.in_process_executor,
)
