"""Rows that a model or a service failed on during curation."""

from collections.abc import Sequence

from factpipe.models.structured import Failure
from factpipe.schema.records.benchmark import Candidate, Failed, Pair
from factpipe.util.errors import FactpipeError

_FEW, _SMALL_SHARE = 5, 0.1


def failed_rows(stage: str, items: Sequence[Candidate], outcomes: Sequence[object]) -> list[Failed]:
    """A few failures do not hold up the rest. Many do, since the split would change and money be spent in vain."""
    rows = [
        Failed(
            stage=stage,
            item_id=item.item_id,
            language=item.language,
            domain=item.domain if isinstance(item, Pair) else None,
            cause=outcome.cause,
            final=outcome.final,
        )
        for item, outcome in zip(items, outcomes, strict=True)
        if isinstance(outcome, Failure)
    ]
    if len(rows) > max(_FEW, _SMALL_SHARE * len(items)):
        raise FactpipeError(
            f"{stage} failed on {len(rows)} of {len(items)} items, so it was not published. The answers that came "
            f"are stored. The first cause: {rows[0].cause}"
        )
    return rows


def retried(rows: Sequence[Failed]) -> list[str]:
    return [row.cause for row in rows if not row.final]
