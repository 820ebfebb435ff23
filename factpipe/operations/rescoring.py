"""Ranks a snapshot again from what is stored."""

from factpipe.assets import asset_graph
from factpipe.context import RunContext
from factpipe.engine.build import build_asset, refresh_warehouse
from factpipe.engine.graph import RANK
from factpipe.engine.sequence import Sequencer
from factpipe.engine.stage import Scope


def add_baselines(context: RunContext, snapshot: str) -> None:
    """Score the baselines on an edition, so that one on which no model has run yet has a leaderboard."""
    if context.home.is_frozen(snapshot):
        graph = asset_graph()
        stages = [stage for stage in graph.upstream("leaderboards") if stage not in graph.jobs[RANK]]
        Sequencer(graph, context, Scope(snapshot, systems=["majority"]), stages).run()


def rescore(context: RunContext, snapshot: str) -> None:
    add_baselines(context, snapshot)
    for asset in ("benchmark_health", "leaderboards"):
        build_asset(asset_graph(), context, asset, Scope(snapshot, redraws=True))
    refresh_warehouse(context.home)
