"""Numbers as the terminal and the report both show them."""

from factpipe.records.results import Score


def percent(fraction: float | None) -> str:
    return "–" if fraction is None else f"{100 * fraction:.1f}"


def with_interval(value: float, low: float, high: float) -> str:
    return f"{percent(value)} [{percent(low)}, {percent(high)}]"


def rank(score: Score) -> str:
    if score.rank is None:
        return "–"
    return (
        str(score.rank) if score.rank_low == score.rank_high else f"{score.rank} ({score.rank_low}–{score.rank_high})"
    )


def failures(score: Score) -> str:
    counts = {
        "refused": score.refused,
        "truncated": score.truncated,
        "unparsed": score.unparsed,
        "failed": score.errors,
        "not run": score.missing,
        "with leaks": score.leaks,
    }
    return ", ".join(f"{count} {name}" for name, count in counts.items() if count)


def dollars(usd: float | None) -> str:
    return "unknown" if usd is None else f"${usd:,.2f}" if usd >= 1 or not usd else f"${usd:.4f}"
