"""Groups the claims that say the same thing, in any language and any snapshot."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from factpipe.records.benchmark import Claim, ClaimCluster
from factpipe.text.near_copies import NEAR_DUPLICATE, first_of_group, similar_pairs

EXACT_UP_TO = 20_000
_LEAF, _MISSED = 512, 0.005


def _figures(text: str) -> set[str]:
    return set(re.findall(r"\d+", re.sub(r"(?<=\d)[ .,](?=\d)", "", unicodedata.normalize("NFKC", text))))


def _blocks(vectors: NDArray[np.float32], least: float) -> Iterator[NDArray[np.intp]]:
    """Sets of rows to compare among themselves: all of them, or for many the leaves of random halving trees."""
    if len(vectors) <= EXACT_UP_TO:
        yield np.arange(len(vectors))
        return
    depth, rng = math.ceil(math.log2(len(vectors) / _LEAF)), np.random.default_rng(0)
    # What all embeddings share hides in their cosine, and does not help to keep two on one side of a cut.
    spread = max(1e-3, 1 - float(np.linalg.norm(vectors.mean(axis=0))) ** 2)
    together = (1 - math.acos(max(0, 1 - (1 - least) / spread)) / math.pi) ** depth
    trees = math.ceil(math.log(_MISSED) / math.log1p(-min(together, 0.99)))
    if trees >= 2**depth / 2:
        yield np.arange(len(vectors))
        return
    for _ in range(trees):
        sides = vectors @ rng.standard_normal((vectors.shape[1], depth), np.float32)
        leaves = [np.arange(len(vectors))]
        for level in range(depth):
            leaves = [half for rows in leaves for half in np.array_split(rows[np.argsort(sides[rows, level])], 2)]
        yield from map(np.sort, leaves)


def near_pairs(vectors: NDArray[np.float32], least: float) -> set[tuple[int, int]]:
    pairs: set[tuple[int, int]] = set()
    for rows in _blocks(vectors, least):
        block = vectors[rows]
        for start in range(0, len(rows), _LEAF):
            a, b = (rows[own + start] for own in np.nonzero(block[start : start + _LEAF] @ block[start:].T >= least))
            pairs.update(zip(a[a < b].tolist(), b[a < b].tolist(), strict=True))
    return pairs


def _alike(texts: Sequence[str], vectors: NDArray[np.float32], own: int, least: float) -> Iterator[tuple[int, int]]:
    """Embedders barely see figures, so two claims whose figures have nothing in common are no twins."""
    for a, b in sorted(near_pairs(vectors, least)):
        if a < own and not ((ours := _figures(texts[a])) and (theirs := _figures(texts[b])) and not ours & theirs):
            yield a, b


def group_twins(
    claims: Sequence[tuple[str, Claim]], own: int, vectors: NDArray[np.float32] | None, least: float
) -> list[ClaimCluster]:
    """Each claim with its snapshot. The first `own` are those to report on, and the rest come from earlier ones."""
    if not own:
        return []
    texts = [claim.text for _, claim in claims]
    edges = [*similar_pairs(texts, NEAR_DUPLICATE), *(() if vectors is None else _alike(texts, vectors, own, least))]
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
