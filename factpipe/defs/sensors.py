"""Keeps Dagster's partitions, leaderboards and runs in step with what has happened."""

import time

import dagster as dg

from factpipe.defs.jobs import rank
from factpipe.defs.partitions import SNAPSHOT, by_language, by_snapshot
from factpipe.defs.resource import Factpipe, signs_of_life
from factpipe.defs.tags import DRIVER, STEP
from factpipe.operations.inbox import is_free, missing_budget
from factpipe.stages.candidates import chosen_languages
from factpipe.stages.plan import CANDIDATES_KEY
from factpipe.util.liveness import is_held
from factpipe.warehouse.store import SnapshotStore, stored_snapshots

_RECENT_RUNS = 500
_SECONDS_TO_SHOW_LIFE = 120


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


@dg.sensor(job=rank, minimum_interval_seconds=10, default_status=dg.DefaultSensorStatus.RUNNING)
def rank_after_builds(context: dg.SensorEvaluationContext, factpipe: Factpipe) -> dg.SensorResult:
    """Brings a snapshot's leaderboards up to date once the builds that were launched from the UI have ended."""
    project, builds = factpipe.project(), dict[str, list[dg.DagsterRun]]()
    embedder = project.twin_embedder
    if embedder and not is_free(project, embedder) and (reason := missing_budget(project)):
        return dg.SensorResult(skip_reason=reason)
    for run in context.instance.get_runs(limit=_RECENT_RUNS):
        answers = not run.asset_selection or dg.AssetKey("model_predictions") in run.asset_selection
        is_by_hand = DRIVER not in run.tags or run.parent_run_id
        if (snapshot := run.tags.get(f"dagster/partition/{SNAPSHOT}")) and is_by_hand and answers:
            builds.setdefault(snapshot, []).append(run)
    requests = [
        dg.RunRequest(run_key=runs[0].run_id, partition_key=snapshot)
        for snapshot, runs in builds.items()
        if all(run.is_finished for run in runs) and SnapshotStore(project.home, snapshot).manifest().get(CANDIDATES_KEY)
    ]
    return dg.SensorResult(requests, skip_reason=None if requests else "No build has ended.")


@dg.sensor(minimum_interval_seconds=10, default_status=dg.DefaultSensorStatus.RUNNING)
def end_dead_runs(context: dg.SensorEvaluationContext) -> dg.SkipReason:
    """Marks a run as failed whose process was killed. Dagster would show it as running for good, and keep its slot."""
    instance, ended = context.instance, 0
    for record in instance.get_run_records(dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED])):
        run = record.dagster_run
        sign = signs_of_life(instance) / run.run_id
        is_overdue = STEP in run.tags and time.time() - (record.start_time or time.time()) > _SECONDS_TO_SHOW_LIFE
        if (sign.exists() or is_overdue) and not is_held(sign):
            # It may have ended in good order since it was listed.
            if (run := instance.get_run_by_id(run.run_id) or run).status == dg.DagsterRunStatus.STARTED:
                instance.report_run_failed(run, "Its process has died. What it had published and paid for is kept.")
                ended += 1
            sign.unlink(missing_ok=True)
    return dg.SkipReason(f"{ended} dead runs were found.")
