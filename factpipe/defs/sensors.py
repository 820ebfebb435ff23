"""Keeps Dagster's partitions in step with the home."""

import dagster as dg

from factpipe.defs.partitions import by_language, by_snapshot
from factpipe.defs.resource import Factpipe
from factpipe.stages.candidates import chosen_languages
from factpipe.stages.plan import CANDIDATES_KEY
from factpipe.warehouse.store import stored_snapshots


@dg.sensor(minimum_interval_seconds=10, default_status=dg.DefaultSensorStatus.RUNNING)
def register_partitions(context: dg.SensorEvaluationContext, factpipe: Factpipe) -> dg.SensorResult:
    """Lists the inbox's archives, the stored snapshots and their languages as partitions. Starts no run."""
    project = factpipe.project()
    snapshots, languages = list(project.home.drops()), list(project.config.languages or [])
    for store in stored_snapshots(project.home):
        manifest = store.manifest()
        snapshots.append(store.snapshot)
        languages += manifest.languages
        if candidates := manifest.get(CANDIDATES_KEY):
            languages += chosen_languages(project.config, candidates)
    requests = []
    for partitions, keys in ((by_snapshot, snapshots), (by_language, languages)):
        if new := sorted(set(keys) - set(context.instance.get_dynamic_partitions(partitions.name or ""))):
            requests.append(partitions.build_add_request(new))
    return dg.SensorResult(dynamic_partitions_requests=requests, skip_reason=None if requests else "Nothing new.")
