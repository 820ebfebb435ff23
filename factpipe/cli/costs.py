"""Money, for the terminal."""

from collections.abc import Iterable, Mapping

from factpipe.cli.terminal import print_table
from factpipe.models.money.estimate import Estimate
from factpipe.schema.vocabulary import ASSETS, BENCHMARK_ASSETS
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


def print_estimates(name: str, estimates: Mapping[tuple[str, str, str], Estimate]) -> None:
    in_order = sorted(estimates.items(), key=lambda item: list[str](ASSETS).index(item[0][0]))
    rows = [
        (
            *key,
            f"{'~' * e.projected}{e.calls:,}",
            *(f"{count:,}" for count in (e.cached, e.usage.input_tokens, e.usage.output_tokens)),
            dollars(e.usd),
            dollars(e.most_usd),
        )
        for key, e in in_order
    ]
    every = estimates.values()
    usage = (sum(getattr(e.usage, name) for e in every) for name in ("input_tokens", "output_tokens"))
    counts = (sum(e.calls for e in every), sum(e.cached for e in every), *usage)
    totals = (total(e.usd for e in every), total(e.most_usd for e in every))
    lacks_claims = any(e.calls for (stage, _, _), e in estimates.items() if stage in BENCHMARK_ASSETS)
    print_table(
        ["stage", "task", "model", "calls", "cached", "tokens in", "tokens out", "likely", "at most"],
        [*rows, ("total", "", "", *(f"{count:,}" for count in counts), *totals)],
        f"{name}: a dry run. No model was called, and nothing was published.",
        _PROJECTED + _OF_CLAIMS * lacks_claims if any(e.projected for e in every) else None,
    )
