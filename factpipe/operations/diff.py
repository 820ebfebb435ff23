"""What changed from one snapshot to another."""

from typing import Any

from factpipe.scoring.counts import Counts, macro_f1
from factpipe.shipped import sql
from factpipe.warehouse.store import SnapshotStore
from factpipe.warehouse.views import connect

Rows = list[dict[str, Any]]


def compare_snapshots(a: SnapshotStore, b: SnapshotStore) -> tuple[Rows, Rows]:
    """The claims that differ, and each system's macro-F1 on the test claims that both hold."""
    with connect({a, b}) as database:
        claims, answers = (
            database.sql(sql(f"diff/{name}"), params={"a": a.snapshot, "b": b.snapshot}).pl()
            for name in ("claims", "answers")
        )
    scores = []
    for (system,), rows in answers.group_by("system", maintain_order=True):
        before, after = (
            float(
                macro_f1(*Counts.of(rows[f"label_{side}"].to_list(), [rows[f"verdict_{side}"].to_list()]).totals())[
                    0, 0
                ]
            )
            for side in "ab"
        )
        changed = int(rows["verdict_a"].ne_missing(rows["verdict_b"]).sum())
        counts = {"system": system, "n": len(rows), "verdicts_changed": changed, "failed": int(rows["failed"].sum())}
        scores.append(counts | {"macro_f1_a": before, "macro_f1_b": after, "difference": after - before})
    return claims.to_dicts(), scores
