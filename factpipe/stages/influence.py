"""`influence_scores`: each candidate's influence, over the whole snapshot, whichever slices are built."""

import polars as pl

from factpipe.project import Project
from factpipe.schema.tables import CANDIDATES, INFLUENCE, POSTS
from factpipe.scoring.influence import WEIGHTS
from factpipe.stages.plan import CANDIDATES_KEY, INFLUENCE_KEY, RAW, Built, Job, NotReadyError, Scope
from factpipe.warehouse.manifest import Entry
from factpipe.warehouse.store import Output, SnapshotStore

_VERSION = 1


def influence_job(project: Project, raw: Entry, candidates: Entry) -> Job:
    return Job.of(INFLUENCE_KEY, _VERSION, [raw, candidates], **project.weigher.recipe())


def build_influence(project: Project, scope: Scope) -> Built:
    store = SnapshotStore(project.home, scope.snapshot)
    current = {entry.key: entry for entry in store.manifest().consistent()}
    if CANDIDATES_KEY not in current:
        raise NotReadyError("candidates", scope.snapshot)
    raw, candidates, stored = current[RAW], current[CANDIDATES_KEY], current.get(INFLUENCE_KEY)
    job = influence_job(project, raw, candidates)
    if stored and stored.recipe == job.recipe and not stored.failures:
        return Built([stored])
    # A note's reach and risk are its post's.
    shared = ("text", *WEIGHTS)
    items = (
        store.scan(CANDIDATES, candidates)
        .join(store.scan(POSTS, raw).select("post_id", *shared), "post_id", "left", maintain_order="left")
        .select("item_id", "risk", *(pl.coalesce(f"{name}_right", name).alias(name) for name in shared))
    )
    rows, failures = project.weigher.weigh(items.collect())
    facts = {"without_risk": sum(row.risk is None for row in rows)}
    return Built([store.publish(*job, Output({INFLUENCE: rows}, facts=facts, failures=failures))], rebuilt=1)
