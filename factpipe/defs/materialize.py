"""Runs a stage, and reports its row counts, previews and checks to Dagster."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import dagster as dg

from factpipe.defs.partitions import LANGUAGE
from factpipe.defs.resource import Factpipe
from factpipe.defs.tags import FINAL
from factpipe.home import Home
from factpipe.schema.tables import TABLES, Table, main_table
from factpipe.schema.vocabulary import ASSETS, Asset
from factpipe.site.cells import shortened
from factpipe.stages.candidates import chosen_languages
from factpipe.stages.plan import Built
from factpipe.stages.run import build_asset, refresh_warehouse
from factpipe.util.errors import FactpipeError, InputError
from factpipe.warehouse.store import SnapshotStore
from factpipe.warehouse.validation import InvalidSliceError

Events = Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]

CHECKS = {
    "schema": "The Great Expectations suite derived from each table's schema. Runs before publishing.",
    "rows_accounted_for": "Rows in equal rows kept plus rows dropped. Runs before publishing.",
    "feed_is_intact": "The drop has not shrunk sharply, nor lost a column. A refresh stops here before publishing.",
    "calls_succeeded": "No model call failed. The next run tries failed calls again.",
}
_PREVIEW_ROWS = 8
_PREVIEW_CHARACTERS = 160


def checks_of(asset: Asset) -> list[dg.AssetCheckSpec]:
    names = ["schema", "feed_is_intact"] if asset == "raw_archive" else ["schema"]
    derived = ("influence_scores", "evidence_library", "retrieval_scores", "leaderboards")
    names += ["rows_accounted_for"] if asset not in derived else []
    names += (
        ["calls_succeeded"]
        if asset not in ("raw_archive", "candidates", "retrieval_scores", "claim_clusters", "leaderboards")
        else []
    )
    return [dg.AssetCheckSpec(name, asset=asset, description=CHECKS[name]) for name in names]


def materialize(context: dg.AssetExecutionContext, factpipe: Factpipe, asset: Asset) -> Events:
    factpipe.show_life(context.instance, context.run.run_id)
    try:
        project, scope = factpipe.project(), factpipe.scope(context)
        with _warehouse_kept_current(context, project.home, asset):
            built = build_asset(project, asset, scope)
    except FactpipeError as error:
        if isinstance(error, InvalidSliceError):
            yield dg.AssetCheckResult(check_name=error.check, passed=False, description=str(error))
        if isinstance(error, InputError | InvalidSliceError):
            context.instance.add_run_tags(context.run.run_id, {FINAL: "true"})
        raise dg.Failure(str(error), allow_retries=False) from error

    if asset == "candidates":
        context.instance.add_dynamic_partitions(LANGUAGE, chosen_languages(project.config, built.entries[0]))
    counts = {name: sum(entry.rows(name) for entry in built.entries) for name in TABLES}
    shown = main_table(asset, counts.get)
    metadata: dict[str, Any] = {
        "dagster/row_count": counts[shown.name],
        **{f"{name} rows": count for name, count in counts.items() if count and name != shown.name},
        "slices rebuilt": built.rebuilt,
        "model calls": project.gateway.calls.total(),
        "replayed from the cache": project.gateway.replayed.total(),
        "preview": _preview(SnapshotStore(project.home, scope.snapshot), shown, built),
    }
    if asset == "leaderboards":
        metadata["report"] = dg.MetadataValue.path(project.home.report(scope.snapshot))
    results = _check_results(built, counts["dropped"])
    yield dg.MaterializeResult(metadata=metadata, check_results=[results[spec.name] for spec in checks_of(asset)])


@contextmanager
def _warehouse_kept_current(context: dg.AssetExecutionContext, home: Home, asset: Asset) -> Iterator[None]:
    """After a run's last step. Once one has failed, any may be the last."""
    try:
        yield
    except BaseException:
        with suppress(Exception):
            refresh_warehouse(home)
        raise
    steps = context.run.step_keys_to_execute or context.job_def.graph.node_names()
    is_last = set(ASSETS[ASSETS.index(asset) + 1 :]).isdisjoint(steps)
    if is_last or context.instance.all_logs(context.run.run_id, dg.DagsterEventType.STEP_FAILURE):
        refresh_warehouse(home)


def _check_results(built: Built, dropped: int) -> dict[str, dg.AssetCheckResult]:
    """A slice that fails one of the first two is never published, so here they report what passed."""
    entries = built.entries
    damage = [fault for entry in entries for fault in entry.facts.get("damage", ())]
    results = [
        dg.AssetCheckResult(
            check_name="schema", passed=True, metadata={"expectations met": sum(e.expectations for e in entries)}
        ),
        dg.AssetCheckResult(
            check_name="rows_accounted_for",
            passed=True,
            metadata={"rows in": sum(entry.rows_in or 0 for entry in entries), "dropped": dropped},
        ),
        dg.AssetCheckResult(
            check_name="calls_succeeded", passed=not built.problems, description="\n".join(built.problems) or None
        ),
        dg.AssetCheckResult(
            check_name="feed_is_intact",
            passed=not damage,
            severity=dg.AssetCheckSeverity.WARN,
            description="\n".join(damage) or None,
        ),
    ]
    return {result.check_name or "": result for result in results}


def _preview(store: SnapshotStore, table: Table[Any], built: Built) -> dg.TableMetadataValue:
    """A table and not Markdown, so that a stranger's text cannot load an image or a link."""
    rows = store.scan(table, *built.entries).head(_PREVIEW_ROWS).collect().iter_rows(named=True)
    records = [dg.TableRecord({name: _cell(value) for name, value in row.items()}) for row in rows]
    return dg.MetadataValue.table(records, dg.TableSchema([dg.TableColumn(name) for name in table.schema]))


def _cell(value: object) -> str:
    text = "" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)
    return shortened(text, _PREVIEW_CHARACTERS)
