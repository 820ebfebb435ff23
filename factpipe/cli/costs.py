"""Money, for the terminal."""

from collections.abc import Iterable

import polars as pl

from factpipe.cli.terminal import print_table
from factpipe.site.cells import dollars

_PROJECTED = "~ These rest on work that is not done yet, and may be off either way."
_OF_CLAIMS = (
    " They take every item to be in a chosen domain and to pass every filter, and a note to give two claims. For a "
    "closer estimate, run --until evidence_library first."
)


def total(amounts: Iterable[float | None]) -> str:
    listed = list(amounts)
    known = dollars(sum(amount or 0 for amount in listed))
    return known if None not in listed else f"{known} + unknown" if any(listed) else "unknown"


def print_estimates(name: str, estimates: pl.DataFrame) -> None:
    counted, rows = ("calls", "cached", "input_tokens", "output_tokens"), []
    for e in estimates.iter_rows(named=True):
        calls, *others = (f"{e[column]:,}" for column in counted)
        rows.append(
            (
                e["stage"],
                e["task"],
                e["model"],
                "~" * e["projected"] + calls,
                *others,
                dollars(e["usd"]),
                dollars(e["most_usd"]),
            )
        )
    sums = [
        *(f"{estimates[column].sum():,}" for column in counted),
        total(estimates["usd"]),
        total(estimates["most_usd"]),
    ]
    lacks_claims = any(
        calls and stage in ("filtered_pairs", "extracted_claims") for stage, calls in estimates["stage", "calls"].rows()
    )
    print_table(
        ["stage", "task", "model", "calls", "cached", "tokens in", "tokens out", "likely", "at most"],
        [*rows, ("total", "", "", *sums)],
        f"{name}: a dry run. No model was called, and nothing was published.",
        _PROJECTED + _OF_CLAIMS * lacks_claims if estimates["projected"].any() else None,
    )
