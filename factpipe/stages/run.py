"""The one entry to every stage."""

from factpipe.models.money.ledger import Account
from factpipe.models.money.spend import read_spend
from factpipe.project import Project
from factpipe.stages.archive import land_archive
from factpipe.stages.candidates import select_candidates
from factpipe.stages.clusters import build_clusters
from factpipe.stages.influence import build_influence
from factpipe.stages.languages import build_language
from factpipe.stages.leaderboards import build_leaderboards
from factpipe.stages.plan import Built, Scope
from factpipe.vocabulary import Asset
from factpipe.warehouse.views import refresh_database

_PER_SNAPSHOT = {
    "raw_archive": land_archive,
    "candidates": select_candidates,
    "influence_scores": build_influence,
    "claim_clusters": build_clusters,
    "leaderboards": build_leaderboards,
}


def build_slices(project: Project, asset: Asset, scope: Scope) -> Built:
    project.gateway.account = Account(scope.snapshot, asset)
    if asset in _PER_SNAPSHOT:
        return _PER_SNAPSHOT[asset](project, scope)
    return build_language(project, asset, scope)


def build_asset(project: Project, asset: Asset, scope: Scope) -> Built:
    try:
        return build_slices(project, asset, scope)
    finally:
        refresh_database(project.home, read_spend(project.home))
