"""The Dagster code location."""

import dagster as dg

from factpipe.defs.assets import ALL_ASSETS
from factpipe.defs.jobs import JOBS
from factpipe.defs.resource import Factpipe
from factpipe.defs.sensors import register_partitions

defs = dg.Definitions(
    assets=ALL_ASSETS,
    jobs=JOBS,
    sensors=[register_partitions],
    resources={"factpipe": Factpipe()},
    # A process per step would load the models again for each.
    executor=dg.in_process_executor,
)
