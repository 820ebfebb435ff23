"""Groups the claims that say the same thing, in any language and any snapshot."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from functools import cache
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from factpipe.schema.records.benchmark import Claim, ClaimCluster
from factpipe.scoring.grouping import group_by
from factpipe.util.text.near_copies import NEAR_DUPLICATE, first_of_group, similar_pairs
from factpipe.util.text.words import numbers
from factpipe.warehouse.memos import TwinsMemo

Vectors = NDArray[np.float32] | None
_ROWS_AT_ONCE, _DOUBT = 512, 1e-4


def _alike(
    texts: Sequence[str], vectors: NDArray[np.float32], own: int, least: float, new: Sequence[int]
) -> Iterator[tuple[int, int]]:
    """Yield each pair of near embeddings with one among the `own` and one among the `new`. None is missed."""
    is_all, figures = len(new) == len(texts), cache(numbers)
    for start in range(0, own if is_all else len(new), _ROWS_AT_ONCE):
        rows, first = new[start : start + _ROWS_AT_ONCE], start if is_all else 0
        cosines = vectors[list(rows)] @ vectors[first:].T
        for row, column in (divmod(n, cosines.shape[1]) for n in np.flatnonzero(cosines >= least - _DOUBT).tolist()):
            a, b = sorted((rows[row], first + column))
            # A matrix product rounds by its shape, so a pair at the threshold is decided alone.
            if a < min(b, own) and (cosines[row, column] > least + _DOUBT or _cosine(vectors[[a, b]]) >= least):
                # Embedders barely see figures, so two claims whose figures have nothing in common are no twins.
                ours, theirs = figures(texts[a]), figures(texts[b])
                yield from [] if ours and theirs and not ours & theirs else [(a, b)]


def _cosine(pair: NDArray[np.float32]) -> float:
    """Rounded, so that equal vectors have a cosine of 1."""
    first, second = pair.astype(float)
    return round(float(first @ second), 6)


def _pairs(texts: Sequence[str], own: int, vectors: Vectors, least: float, new: Sequence[int]) -> set[tuple[int, int]]:
    if not new:
        return set()
    worded = similar_pairs(texts, NEAR_DUPLICATE, new if len(new) < len(texts) else None)
    return {*worded, *(() if vectors is None else _alike(texts, vectors, own, least, new))}


def with_earlier_twins(texts: Sequence[str], own: int, vectors: Vectors, least: float) -> set[int]:
    """Return those of the first `own` texts that have a twin among the rest."""
    return {a for a, b in _pairs(texts, own, vectors, least, range(len(texts))) if a < own <= b}


def _keys(texts: Sequence[str], own: int, vectors: Vectors, least: float) -> Iterator[str]:
    """Yield, for each text, a hash of all that decides its pairs. Copies are numbered."""
    copies = Counter[str]()
    for position, text in enumerate(texts):
        digest = blake2b(repr((position < own, least, text)).encode(), digest_size=12)
        digest.update(b"" if vectors is None else vectors[position].tobytes())
        copies[key := digest.hexdigest()] += 1
        yield f"{key}{copies[key]}"


def search_twins(texts: Sequence[str], own: int, vectors: Vectors, least: float, last: TwinsMemo) -> TwinsMemo:
    """Return the pairs of twins. Two texts that the last search both held are not compared again."""
    keys, known = list(_keys(texts, own, vectors, least)), set(last.keys)
    now = {key: position for position, key in enumerate(keys)}
    kept = ((now.get(last.keys[a]), now.get(last.keys[b])) for a, b in last.pairs)
    pairs = {(min(a, b), max(a, b)) for a, b in kept if a is not None and b is not None}
    pairs |= _pairs(texts, own, vectors, least, [position for key, position in now.items() if key not in known])
    return TwinsMemo(keys=keys, pairs=sorted(pairs))


def group_twins(claims: Sequence[tuple[str, Claim]], own: int, pairs: Sequence[tuple[int, int]]) -> list[ClaimCluster]:
    """Return the twin group of each of the first `own` claims. Each comes with its snapshot; the rest are earlier."""
    if not own:
        return []
    groups = group_by(range(len(claims)), first_of_group(len(claims), pairs).__getitem__)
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
