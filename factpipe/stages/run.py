"""The one entry to every stage."""

from contextlib import suppress

from filelock import FileLock

from factpipe.home import Home
from factpipe.models.money.ledger import Account
from factpipe.models.money.spend import read_spend
from factpipe.project import Project
from factpipe.schema.vocabulary import Asset
from factpipe.stages import setbacks
from factpipe.stages.archive import land_archive
from factpipe.stages.candidates import select_candidates
from factpipe.stages.clusters import build_clusters
from factpipe.stages.influence import build_influence
from factpipe.stages.languages import build_language
from factpipe.stages.leaderboards import build_leaderboards
from factpipe.stages.plan import Built, Scope
from factpipe.util.errors import full_disk_explained
from factpipe.warehouse.store import SnapshotStore
from factpipe.warehouse.views import refresh_database

_PER_SNAPSHOT = {
    "raw_archive": land_archive,
    "candidates": select_candidates,
    "influence_scores": build_influence,
    "claim_clusters": build_clusters,
    "leaderboards": build_leaderboards,
}


def build_slices(project: Project, asset: Asset, scope: Scope) -> Built:
    project.gateway.account = Account(scope.snapshot, asset, language=scope.language)
    if asset in _PER_SNAPSHOT:
        return _PER_SNAPSHOT[asset](project, scope)
    return build_language(project, asset, scope)


def build_asset(project: Project, asset: Asset, scope: Scope) -> Built:
    """Two runs of one partition take turns, and the second finds the work done."""
    home, store = project.home, SnapshotStore(project.home, scope.snapshot)
    domains: list[str] = [*(scope.domains or project.config.domains)] if scope.language else []
    turn = FileLock(home.root / "tmp" / "turns" / f"{scope.snapshot}.{scope.language or 'all'}.{asset}")
    with full_disk_explained(), home.working(), turn:
        try:
            built = build_slices(project, asset, scope)
        except Exception as error:
            with suppress(Exception):
                if store.manifest().slices or scope.refuse_damaged:
                    setbacks.record(store, setbacks.Setback(asset, scope.language, domains, str(error)[:500]))
            raise
        setbacks.clear(store, asset, scope.language, domains)
        return built


def refresh_warehouse(home: Home) -> None:
    """Once for a run and not for each asset, since it reads every snapshot of the home."""
    with full_disk_explained(), home.working():
        refresh_database(home, read_spend(home))
