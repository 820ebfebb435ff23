"""Tables for the terminal."""

import re
import sys
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from factpipe.publish.cells import dollars, explained, failures, percent, rank, with_interval
from factpipe.records.contamination import ContaminationRate
from factpipe.records.results import PairedTest, Score
from factpipe.vocabulary import ALL

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """A stranger's text must not steer the terminal."""
    return _CONTROL.sub("\ufffd", text)


def print_table(
    columns: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None, caption: str | None = None
) -> None:
    # In a pipe, a row stays on one line.
    console = Console(highlight=False, markup=False, emoji=False, width=None if sys.stdout.isatty() else 10_000)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column in columns:
        table.add_column(Text(printable(column)), overflow="fold")
    for row in rows:
        table.add_row(*(Text("NULL" if value is None else printable(str(value))) for value in row))
    if title:
        console.print(f"\n{printable(title)}", style="bold")
    console.print(table)
    if caption:
        console.print(caption, style="dim")


def print_leaderboard(name: str, scores: Sequence[Score]) -> None:
    languages = sorted({score.language for score in scores} - {ALL})
    for track in dict.fromkeys(score.track for score in scores):
        own = [score for score in scores if score.track == track and score.domain == ALL]
        overall = [score for score in own if (score.language, score.subset) == (ALL, ALL)]
        f1 = {(score.system, score.language, score.subset): score for score in own}
        columns = ["rank", "system", "macro-F1 [95%]", "accuracy"]
        rows = [
            [rank(s), s.system, with_interval(s.macro_f1, s.macro_f1_low, s.macro_f1_high), percent(s.accuracy)]
            for s in overall
        ]
        extra = {language: (language, ALL) for language in languages} if 1 < len(languages) <= 6 else {}
        for row, score in zip(rows, overall, strict=True):
            found = (f1.get((score.system, *where)) for where in extra.values())
            row += [percent(other.macro_f1 if other else None) for other in found]
        if any(score.usd_per_claim for score in overall):
            extra["per claim"] = ALL, ALL
            rows = [[*row, dollars(score.usd_per_claim)] for row, score in zip(rows, overall, strict=True)]
        notes = [f"{s.system}: {note}." for s in overall for note in (failures(s), s.remark) if note]
        title = f"{name}: {track} track, {overall[0].n:,} test claims, in percent"
        print_table([*columns, *extra], rows, title, "\n".join(map(printable, notes)))


def print_explanations(scores: Sequence[Score]) -> None:
    def cell(score: Score, name: str) -> str:
        value, *ends = (getattr(score, name + end) for end in ("", "_low", "_high"))
        return with_interval(value, *ends) if name in ("hcpi", "ecs") and value is not None else percent(value)

    rows, measures = explained(scores)
    if rows:
        cells = [(score.track, score.system, *(cell(score, name) for name in measures)) for score in rows]
        print_table(["track", "system", *measures.values()], cells, "Explanations, in percent")


def print_controlled(scores: Sequence[Score]) -> None:
    totals = [score for score in scores if (score.language, score.domain) == (ALL, ALL)]
    full = {score.system: score for score in totals if score.subset == ALL}
    if clean := [score for score in totals if score.subset == "controlled"]:
        rows = [
            (
                s.track,
                rank(s),
                s.system,
                with_interval(s.macro_f1, s.macro_f1_low, s.macro_f1_high),
                rank(full[s.system]),
            )
            for s in clean
        ]
        title = f"Controlled leaderboard: the {clean[0].n:,} of {totals[0].n:,} claims that are clean for every model"
        print_table(["track", "rank", "system", "macro-F1 [95%]", "rank on all claims"], rows, title)


def print_paired_tests(tests: Sequence[PairedTest]) -> None:
    rows = [
        (t.system_a, t.system_b, with_interval(t.difference, t.low, t.high), f"{t.p_value:.4f}", f"{t.p_holm:.4f}")
        for t in tests
        if (t.language, t.domain, t.subset) == (ALL, ALL, ALL)
    ]
    if rows:
        print_table(["a", "b", "macro-F1, a minus b [95%]", "p", "p (Holm)"], rows, "Paired tests")


def print_rates(rates: Sequence[ContaminationRate]) -> None:
    rows = []
    for r in rates:
        share = "too few" if r.rate is None else with_interval(r.rate, r.rate_low or 0, r.rate_high or 0)
        limit = "" if r.threshold is None else f"{r.threshold:g} ({(r.threshold_source or '').split()[0]})"
        rows.append((r.model, r.metric, limit, share, r.n, r.unscorable, r.unknown))
    if rows:
        columns = ["model", "metric", "above", "flagged % [95%]", "scored", "unscorable", "unknown"]
        print_table(columns, rows, "Contamination", "`all`: flagged by every metric.\n")
