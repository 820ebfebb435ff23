"""What was paid."""

from typing import Literal

from factpipe.schema.records.base import Count, Record


class Spend(Record):
    """Calls to hosted models, summed per day."""

    language: str | None
    """Null for the assets that serve the whole snapshot."""
    stage: str
    task: str
    model: str
    served_model: str | None
    day: str
    status: Literal["paid", "in_flight", "unconfirmed"]
    """`unconfirmed`: no usage came back, as after a timeout or a kill. Like `in_flight`, it counts at its most."""
    batch: bool
    calls: Count
    input_tokens: int | None
    cached_tokens: int | None
    output_tokens: int | None
    searches: int | None
    seconds: float | None
    usd: float | None
    """Null where the price is unknown."""
