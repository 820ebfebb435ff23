"""`claim_clusters`: twins across languages and snapshots. No slice's split changes."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from factpipe.assets._inputs import claim_slices, is_frozen, need_claims
from factpipe.context import RunContext
from factpipe.curation.twins import group_twins, seen_before
from factpipe.engine.checks import ROWS_ACCOUNTED_FOR
from factpipe.engine.stage import Outputs, SlicePlan, Stage, State
from factpipe.schema.records.benchmark import ClaimCluster
from factpipe.schema.tables import CLAIM_CLUSTERS, CLAIMS, PROVENANCE
from factpipe.systems.registry import twin_embedder
from factpipe.util.hashing import hash_value
from factpipe.warehouse.manifest import Entry
from factpipe.warehouse.slices import CLUSTERS, RAW
from factpipe.warehouse.store import Output, SnapshotStore, stored_snapshots


class ClaimClusters(Stage):
    """Each claim's twins across languages and snapshots, and when it was first seen."""

    name, grain, group = "claim_clusters", "snapshot", "benchmark"
    inputs, tables, checks, calls_models = ("extracted_claims",), (CLAIM_CLUSTERS,), (ROWS_ACCOUNTED_FOR,), True

    def settings(self, context: RunContext) -> dict[str, Any]:
        embedder = twin_embedder(context)
        return {
            "embedder": embedder and context.gateway.fingerprint(embedder),
            "similarity": context.config.twins.similarity,
        }

    def required_inputs(self, state: State) -> Sequence[str]:
        return ("candidates",)

    def plan(self, state: State) -> Iterator[SlicePlan]:
        state.need("candidates")
        earlier = {other.snapshot: hash_value([e.digest for e in entries])[:20] for other, entries in _earlier(state)}
        # The twins in a snapshot that has gone since were still seen first.
        stored = state.manifest.get(CLUSTERS)
        yield self.slice(
            state,
            claim_slices(state),
            earlier=(stored.recipe.settings["earlier"] if stored else {}) | earlier,
            **self.settings(state.context),
        )

    def build(self, state: State, plans: Sequence[SlicePlan]) -> Outputs:
        context, store = state.context, state.store
        claims = [(store.snapshot, claim) for claim in store.read(CLAIMS, *need_claims(state))]
        own, known = len(claims), {(claim.text, claim.date) for _, claim in claims}
        for other, entries in _earlier(state) if own else ():
            # Archives are cumulative, and a claim is not its own twin.
            new = {
                (c.text, c.date): c for c in other.read(CLAIMS, *other.sound(entries)) if (c.text, c.date) not in known
            }
            claims += [(other.snapshot, claim) for claim in new.values()]
            known.update(new)
        texts, embedder = [claim.text for _, claim in claims], twin_embedder(context)
        vectors = context.gateway.embed(embedder, texts, "Finding twins") if embedder else None
        rows = group_twins(claims, own, vectors, context.config.twins.similarity)
        rows = seen_before(rows, store.read(PROVENANCE, state.need("raw_archive")))
        yield plans[0], Output({CLAIM_CLUSTERS: _with_lost_twins(state, rows)}, own, len(rows))


def _with_lost_twins(state: State, rows: Sequence[ClaimCluster]) -> list[ClaimCluster]:
    """Keep what the last build knew from a snapshot that has been deleted since."""
    stored, present = state.manifest.get(CLUSTERS), {state.store.snapshot, *(o.snapshot for o, _ in _earlier(state))}
    before = state.store.read(CLAIM_CLUSTERS, stored) if stored and not state.store.damaged(stored, "small") else []
    lost = {row.claim_id: row for row in before if row.first_seen_in not in present and row.first_seen}
    return [
        row.model_copy(update=old.model_dump(include={"first_seen", "first_seen_in"}))
        if (old := lost.get(row.claim_id)) and (old.first_seen or datetime.max) <= (row.first_seen or datetime.max)
        else row
        for row in rows
    ]


def _earlier(state: State) -> Iterator[tuple[SnapshotStore, list[Entry]]]:
    """Yield the claims of the snapshots that landed before, so that a new snapshot leaves the old ones as they were.

    A frozen benchmark stands apart: it holds other snapshots' claims, and knows when they were first seen.
    """
    home = state.context.home
    for store in [] if is_frozen(state) else stored_snapshots(home):
        entries = [] if home.is_frozen(store.snapshot) else store.manifest().consistent()
        if any(entry.key == RAW and entry.published_at < state.current[RAW].published_at for entry in entries):
            yield store, [entry for entry in entries if entry.key.asset == "extracted_claims"]


STAGE = ClaimClusters()
