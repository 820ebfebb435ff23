"""The sensor that takes each drop in the inbox to its leaderboard.

Its cursor holds only how long each drop has lain still. How far a drop has come is read from its runs, so a daemon
that is restarted goes on where it was.
"""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import dagster as dg

from factpipe.defs.jobs import JOBS
from factpipe.defs.partitions import LANGUAGE, SNAPSHOT
from factpipe.defs.resource import Factpipe
from factpipe.defs.tags import DRIVER, DROP, FINAL, REFRESHED, STEP
from factpipe.operations.inbox import lack, missing_budget, signature
from factpipe.project import Project
from factpipe.stages.candidates import chosen_languages
from factpipe.stages.feeds import in_order
from factpipe.stages.plan import CANDIDATES_KEY, RAW
from factpipe.util.errors import FactpipeError
from factpipe.warehouse.store import SnapshotStore

_TRIES = 3
_TO_RETRY = "`factpipe status` says why. To try again, touch one of its files"


@dataclass(frozen=True)
class Progress:
    state: str
    requests: Sequence[dg.RunRequest] = ()
    is_over: bool = False
    is_busy: bool = False
    has_failed: bool = False


@dg.sensor(jobs=JOBS, minimum_interval_seconds=5, default_status=dg.DefaultSensorStatus.RUNNING)
def refresh(context: dg.SensorEvaluationContext, factpipe: Factpipe) -> dg.SensorResult:
    """Takes each whole archive in the inbox to its leaderboard, one archive at a time."""
    try:
        project = factpipe.project()
    except FactpipeError as error:
        return dg.SensorResult(skip_reason=str(error))
    if reason := missing_budget(project):
        return dg.SensorResult(skip_reason=reason)
    before, seen, states = json.loads(context.cursor or "{}"), {}, []
    drops, busy = sorted(project.home.drops().items(), key=lambda drop: in_order(drop[0])), None
    for name, path in drops:
        version = signature(path)
        is_same = version and before.get(name, {}).get("version") == version
        seen[name] = before[name] if is_same else {"version": version, "since": time.time()}
    # The one that is under way comes first, so that a later drop is compared with a finished one.
    for name, path in sorted(drops, key=lambda drop: not seen[drop[0]].get("begun")):
        if not seen[name].get("over") and not busy:
            progress = _advance(context.instance, project, name, path, seen[name])
            seen[name] |= {"over": progress.is_over, "begun": progress.is_busy}
            seen[name] |= {"failure": progress.state} if progress.has_failed else {}
            states.append(f"{name}: {progress.state}")
            busy = progress if progress.is_busy else None
        elif "failure" in seen[name]:
            states.append(f"{name}: {seen[name]['failure']}")
    requests = list(busy.requests) if busy else []
    reason = None if requests else "; ".join(states) or "Nothing new is in the inbox."
    return dg.SensorResult(requests, skip_reason=reason, cursor=json.dumps(seen))


def _advance(instance: dg.DagsterInstance, project: Project, name: str, path: Path, seen: dict[str, Any]) -> Progress:
    store, runs = SnapshotStore(project.home, name), instance.get_runs(dg.RunsFilter(tags={REFRESHED: name}))
    if not all(run.is_finished for run in runs):
        return Progress("under way", is_busy=True)
    if not runs and _was_begun(instance, store):
        return Progress("it was begun by hand, and is left alone", is_over=True)
    if (stored := store.manifest().get(CANDIDATES_KEY)) and stored.recipe.settings["limit"]:
        return Progress("it is a trial with a limit, and is left alone", is_over=True)
    if (retired := project.home.retired / name).exists() and retired.read_text() == seen["version"]:
        return Progress("its snapshot was deleted", is_over=True)
    if time.time() - seen["since"] < project.config.refresh.settle_seconds:
        return Progress("waiting until it has stopped growing")
    runs = [run for run in runs if run.tags[DROP] == seen["version"]]
    if not runs and (cause := lack(path)):
        return Progress(f"not whole yet: {cause}")

    def due(job: str, language: str | None = None) -> list[dg.RunRequest]:
        step = f"{job} {language or ''}".strip()
        tries = [run for run in runs if run.tags[STEP] == step]
        if len(tries) >= _TRIES or any(map(_is_settled, tries)):
            return []
        instance.add_dynamic_partitions(SNAPSHOT, [name])
        instance.add_dynamic_partitions(LANGUAGE, [language] if language else [])
        request = dg.RunRequest(
            run_key=f"{name} {seen['version']} {step} {len(tries)}",
            job_name=job,
            partition_key=dg.MultiPartitionKey({SNAPSHOT: name, LANGUAGE: language}) if language else name,
            run_config={"resources": {"factpipe": {"config": {"refuse_damaged": True}}}},
            tags={DRIVER: "refresh", REFRESHED: name, DROP: seen["version"], STEP: step},
        )
        return [request]

    if requests := due("ingest"):
        return Progress("ingesting", requests, is_busy=True)
    candidates = store.manifest().get(CANDIDATES_KEY)
    if not (candidates and any(run.is_success and run.tags[STEP] == "ingest" for run in runs)):
        return Progress(f"it could not be ingested. {_TO_RETRY}", is_over=True, has_failed=True)
    if any(run.status == dg.DagsterRunStatus.CANCELED for run in runs):
        return Progress("one of its runs was cancelled", is_over=True)
    languages = chosen_languages(project.config, candidates)
    if requests := [request for language in languages for request in due("build_language", language)] or due("rank"):
        return Progress("building", requests, is_busy=True)
    if failed := {run.tags[STEP] for run in runs} - {run.tags[STEP] for run in runs if run.is_success}:
        return Progress(f"{', '.join(sorted(failed))} failed. {_TO_RETRY}", is_over=True, has_failed=True)
    return Progress("done", is_over=True)


def _was_begun(instance: dg.DagsterInstance, store: SnapshotStore) -> bool:
    """Landing a large archive takes a while, and until then only its run shows it."""
    own = instance.get_runs(dg.RunsFilter(tags={"dagster/partition": store.snapshot}))
    return bool(store.manifest().get(RAW)) or not all(run.is_finished for run in own)


def _is_settled(run: dg.DagsterRun) -> bool:
    return run.status != dg.DagsterRunStatus.FAILURE or FINAL in run.tags
