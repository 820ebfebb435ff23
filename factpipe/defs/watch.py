"""Shows on the asset graph what is wrong or out of date in the home, without waiting for a run."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import dagster as dg

from factpipe.assets import ASSETS, asset_graph
from factpipe.context import RunContext
from factpipe.defs.assets import UP_TO_DATE
from factpipe.defs.metadata import check_result
from factpipe.defs.partitions import partition_key
from factpipe.defs.resource import Factpipe, skips_on_error
from factpipe.engine.graph import code_version
from factpipe.engine.stage import Finding, Scope
from factpipe.engine.status import outdated
from factpipe.home import Home
from factpipe.operations.freshness import freshness
from factpipe.operations.inbox import is_retired, lack
from factpipe.util.errors import FactpipeError
from factpipe.util.hashing import hash_value
from factpipe.warehouse.store import SnapshotStore, stored_snapshots


def _home_faults(factpipe: Factpipe) -> dict[str, list[str]]:
    """Return the causes that keep the config and the inbox from being used, by the check that shows them."""
    home, config = Home.locate(factpipe.home), []
    try:
        factpipe.open()
    except FactpipeError as error:
        config = [str(error)]
    landed = {store.snapshot for store in stored_snapshots(home)}
    lacks = (
        lack(drop) for name, drop in home.drops().items() if name not in landed and not is_retired(home, name, drop)
    )
    return {"config_is_valid": config, "drops_are_whole": list(filter(None, lacks))}


@dg.asset_check(asset=ASSETS[0])
def config_is_valid(factpipe: Factpipe) -> dg.AssetCheckResult:
    """factpipe.toml can be read. Until it can, nothing is built."""
    return check_result("config_is_valid", Finding(_home_faults(factpipe)["config_is_valid"]), only_warns=False)


@dg.asset_check(asset=ASSETS[0])
def drops_are_whole(factpipe: Factpipe) -> dg.AssetCheckResult:
    """Each new archive in the inbox has the tables that its source needs."""
    return check_result("drops_are_whole", Finding(_home_faults(factpipe)["drops_are_whole"]), only_warns=False)


@dg.asset_check(asset=ASSETS[0])
def feeds_are_fresh(factpipe: Factpipe) -> dg.AssetCheckResult:
    """Each feed's newest note or review is no older than refresh.stale_after_days."""
    opened = factpipe.open()
    feeds = freshness(opened.home, opened.config.refresh.stale_after_days).values()
    return dg.AssetCheckResult(
        passed=not any(feed.is_stalled for feed in feeds),
        severity=dg.AssetCheckSeverity.WARN,
        description="\n".join(map(str, feeds)) or "No notes or reviews have come through the inbox.",
    )


HOME_CHECKS = [config_is_valid, drops_are_whole, feeds_are_fresh]


@dg.sensor(minimum_interval_seconds=10, default_status=dg.DefaultSensorStatus.RUNNING)
@skips_on_error
def watch_home(context: dg.SensorEvaluationContext, factpipe: Factpipe) -> dg.SensorResult:
    """Reports a broken config, a drop that is not whole, and the partitions that are out of date. Starts no run."""
    before, faults = json.loads(context.cursor or "{}"), _home_faults(factpipe)
    seen: dict[str, Any] = dict(faults)
    events = [_evaluation(ASSETS[0], name, None, own) for name, own in faults.items() if own != before.get(name)]
    if not faults["config_is_valid"]:
        opened = factpipe.open()
        versions = [code_version(stage, opened) for stage in asset_graph().stages.values()]
        for store in stored_snapshots(opened.home):
            name, changed = f"snapshot {store.snapshot}", (store.folder / "manifest.json").stat().st_mtime_ns
            stamp, reported = before.get(name, (None, {}))
            if stamp != (now := hash_value([versions, opened.config.languages, opened.config.domains, changed])[:12]):
                found = {
                    f"{asset} {key}": _evaluation(asset, UP_TO_DATE, key, due)
                    for asset, key, due in _due(opened, store)
                }
                events += [event for where, event in found.items() if event.description != reported.get(where)]
                reported = {where: event.description for where, event in found.items() if not event.passed}
            seen[name] = now, reported
    said = "\n".join(fault for own in faults.values() for fault in own) or "The config and the inbox are in order."
    return dg.SensorResult(asset_events=[*events], skip_reason=said, cursor=json.dumps(before | seen))


def _due(context: RunContext, store: SnapshotStore) -> Iterator[tuple[str, str, list[str]]]:
    """Yield each asset and partition that was built, with what is due in it."""
    graph = asset_graph()
    snapshot = graph.read(context, Scope(store.snapshot))
    states = {state.language: state for state in (snapshot, *snapshot.languages)}
    for asset, language in {
        entry.key[:2] for entry in snapshot.manifest.slices.values() if entry.key.asset in graph.stages
    }:
        yield asset, partition_key(store.snapshot, language), outdated(graph, states[language], graph.stages[asset])


def _evaluation(asset: str, check: str, partition: str | None, faults: Sequence[str]) -> dg.AssetCheckEvaluation:
    severity = dg.AssetCheckSeverity.WARN if partition else dg.AssetCheckSeverity.ERROR
    details: dict[str, Any] = {"severity": severity, "description": "\n".join(faults) or None, "partition": partition}
    return dg.AssetCheckEvaluation(dg.AssetKey(asset), check, not faults, **details)
