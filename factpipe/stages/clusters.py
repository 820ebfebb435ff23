"""`claim_clusters`: twins across languages and snapshots. No slice's split changes."""

from collections.abc import Sequence

from factpipe.curation.twins import group_twins
from factpipe.project import Project
from factpipe.schema.tables import CLAIM_CLUSTERS, CLAIMS
from factpipe.stages.languages import survey_snapshot
from factpipe.stages.plan import CLUSTERS, RAW, Built, Job, Scope, Survey
from factpipe.util.hashing import hash_value
from factpipe.warehouse.manifest import Entry
from factpipe.warehouse.store import Output, SnapshotStore, stored_snapshots

_VERSION = 1
Slices = list[tuple[SnapshotStore, list[Entry]]]


def _earlier(project: Project, raw: Entry) -> Slices:
    """Those that landed before, so that a new snapshot leaves the old ones as they were."""
    found = []
    for store in stored_snapshots(project.home):
        entries = store.manifest().consistent()
        if any(entry.key == RAW and entry.published_at < raw.published_at for entry in entries):
            found.append((store, [entry for entry in entries if entry.key.asset == "extracted_claims"]))
    return found


def plan_clusters(project: Project, store: SnapshotStore, raw: Entry, surveys: Sequence[Survey]) -> tuple[Job, Slices]:
    own = [entry for survey in surveys for entry in survey.by_domain("extracted_claims").values()]
    earlier, embedder = _earlier(project, raw), project.twin_embedder
    job = Job.of(
        CLUSTERS,
        _VERSION,
        own,
        embedder=embedder and project.gateway.fingerprint(embedder),
        similarity=project.config.twins.similarity,
        earlier={other.snapshot: hash_value([entry.digest for entry in entries])[:20] for other, entries in earlier},
    )
    return job, [(store, own), *earlier]


def build_clusters(project: Project, scope: Scope) -> Built:
    store = SnapshotStore(project.home, scope.snapshot)
    manifest = store.manifest()
    surveys = survey_snapshot(project, store, manifest, "extracted_claims")
    job, slices = plan_clusters(project, store, manifest.slices[str(RAW)], surveys)
    if (stored := manifest.get(CLUSTERS)) and stored.recipe == job.recipe:
        return Built([stored])
    claims = [(store.snapshot, claim) for claim in store.read(CLAIMS, *slices[0][1])]
    own, known = len(claims), {(claim.text, claim.date) for _, claim in claims}
    for other, entries in slices[1:] if own else ():
        # Archives are cumulative, and a claim is not its own twin.
        new = {(c.text, c.date): c for c in other.read(CLAIMS, *entries) if (c.text, c.date) not in known}
        claims += [(other.snapshot, claim) for claim in new.values()]
        known.update(new)
    texts, embedder = [claim.text for _, claim in claims], project.twin_embedder
    vectors = project.gateway.embed(embedder, texts, "Finding twins") if embedder else None
    rows = group_twins(claims, own, vectors, project.config.twins.similarity)
    return Built([store.publish(*job, Output({CLAIM_CLUSTERS: rows}, own, len(rows)))], rebuilt=1)
