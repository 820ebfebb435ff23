"""Groups the claims that say the same thing, in any language and any snapshot."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from factpipe.schema.records.benchmark import Claim, ClaimCluster
from factpipe.util.text.near_copies import NEAR_DUPLICATE, first_of_group, similar_pairs
from factpipe.util.text.words import numbers

_ROWS_AT_ONCE = 512


def _alike(texts: Sequence[str], vectors: NDArray[np.float32], own: int, least: float) -> Iterator[tuple[int, int]]:
    """Yield each pair of near embeddings, the first of them among the `own`. All are compared, so none is missed."""
    for start in range(0, own, _ROWS_AT_ONCE):
        for a, b in (np.argwhere(vectors[start:own][:_ROWS_AT_ONCE] @ vectors[start:].T >= least) + start).tolist():
            # Embedders barely see figures, so two claims whose figures have nothing in common are no twins.
            if a < b and not ((ours := numbers(texts[a])) and (theirs := numbers(texts[b])) and not ours & theirs):
                yield a, b


def _edges(texts: Sequence[str], own: int, vectors: NDArray[np.float32] | None, least: float) -> list[tuple[int, int]]:
    return [*similar_pairs(texts, NEAR_DUPLICATE), *(() if vectors is None else _alike(texts, vectors, own, least))]


def with_earlier_twins(texts: Sequence[str], own: int, vectors: NDArray[np.float32] | None, least: float) -> set[int]:
    """Return those of the first `own` texts that have a twin among the rest."""
    return {a for a, b in _edges(texts, own, vectors, least) if a < own <= b}


def group_twins(
    claims: Sequence[tuple[str, Claim]], own: int, vectors: NDArray[np.float32] | None, least: float
) -> list[ClaimCluster]:
    """Return the twin group of each of the first `own` claims. Each comes with its snapshot; the rest are earlier."""
    if not own:
        return []
    edges = _edges([claim.text for _, claim in claims], own, vectors, least)
    groups = defaultdict(list)
    for position, group in enumerate(first_of_group(len(claims), edges)):
        groups[group].append(position)
    rows = []
    for members in groups.values():
        snapshot, first = claims[min(members, key=lambda n: (claims[n][1].date or datetime.max, n < own, n))]
        ours = [claims[n][1] for n in members if n < own]
        has_test = any(claim.split == "test" for claim in ours)
        rows += [
            ClaimCluster(
                claim_id=claim.claim_id,
                twin_group=f"{snapshot}/{first.claim_id}",
                twins=len(members) - 1,
                first_seen=first.date,
                first_seen_in=snapshot,
                twin_of_test=has_test and claim.split == "train",
            )
            for claim in ours
        ]
    return rows


def seen_before(rows: Sequence[ClaimCluster], known: Mapping[str, tuple[datetime | None, str]]) -> list[ClaimCluster]:
    """Return the rows with the date and snapshot that are `known` of each claim's id, if that is as early."""
    return [
        row.model_copy(update={"first_seen": seen[0], "first_seen_in": seen[1]})
        if (seen := known.get(row.claim_id)) and (seen[0] or datetime.max) <= (row.first_seen or datetime.max)
        else row
        for row in rows
    ]
