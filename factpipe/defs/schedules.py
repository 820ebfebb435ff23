"""Fetches new drops into the inbox, and checks that they keep coming."""

from datetime import date

import dagster as dg

from factpipe.defs.assets import raw_archive
from factpipe.defs.resource import Factpipe
from factpipe.sources.fetch.archives import NoDropError, fetch_archive
from factpipe.sources.fetch.probe import new_feed_version, new_notes_day
from factpipe.stages.freshness import freshness
from factpipe.util.errors import FactpipeError
from factpipe.warehouse.store import stored_snapshots


class Drop(dg.Config):
    kind: str = "notes"
    day: str | None = None
    version: str | None = None


@dg.op
def download_drop(context: dg.OpExecutionContext, config: Drop, factpipe: Factpipe) -> None:
    factpipe.show_life(context.instance, context.run_id)
    try:
        project, day = factpipe.project(), date.fromisoformat(config.day) if config.day else None
        if not (url := getattr(project.config.fetch, f"{config.kind}_url", None)):
            raise FactpipeError(f'kind is "{config.kind}", and should be notes, claimreview or averitec.')
        context.log.info("Fetched %s", fetch_archive(project.home, config.kind, url, day))
    except FactpipeError as error:
        raise dg.Failure(str(error)) from error
    if config.version:
        project.home.write(project.home.feed_version, config.version)


@dg.job(description="Downloads one archive into the inbox.")
def fetch() -> None:
    download_drop()


def _request(drop: Drop) -> dg.RunRequest:
    return dg.RunRequest(run_config=dg.RunConfig(ops={"download_drop": drop}))


@dg.schedule(job=fetch, cron_schedule="0 6 * * *", execution_timezone="UTC")
def fetch_notes(factpipe: Factpipe) -> dg.RunRequest | dg.SkipReason:
    """X's newest archive, if the home lacks it."""
    project = factpipe.project()
    known = {*project.home.drops(), *(store.snapshot for store in stored_snapshots(project.home))}
    try:
        return _request(Drop(kind="notes", day=str(new_notes_day(project.config.fetch.notes_url, known))))
    except NoDropError as reason:
        return dg.SkipReason(str(reason))


@dg.schedule(job=fetch, cron_schedule="30 6 * * *", execution_timezone="UTC")
def fetch_claimreview(factpipe: Factpipe) -> dg.RunRequest | dg.SkipReason:
    """The Data Commons feed, if it has changed."""
    project = factpipe.project()
    try:
        version = new_feed_version(project.home, project.config.fetch.claimreview_url)
    except NoDropError as reason:
        return dg.SkipReason(str(reason))
    return _request(Drop(kind="claimreview", version=version))


@dg.asset_check(asset=raw_archive)
def feeds_are_fresh(factpipe: Factpipe) -> dg.AssetCheckResult:
    """Each feed's newest note or review is no older than refresh.stale_after_days."""
    project = factpipe.project()
    feeds = freshness(project.home, project.config.refresh.stale_after_days).values()
    return dg.AssetCheckResult(
        passed=not any(feed.is_stalled for feed in feeds),
        severity=dg.AssetCheckSeverity.WARN,
        description="\n".join(map(str, feeds)) or "No notes or reviews have come through the inbox.",
    )


check_feeds = dg.ScheduleDefinition(
    name="check_feeds",
    job=dg.define_asset_job("check_freshness", dg.AssetSelection.checks(feeds_are_fresh)),
    cron_schedule="0 12 * * *",
    execution_timezone="UTC",
    default_status=dg.DefaultScheduleStatus.RUNNING,
)
