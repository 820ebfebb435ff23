"""The report: one HTML file that loads nothing from outside."""

from collections.abc import Sequence
from typing import Any

import jinja2

from factpipe import __version__
from factpipe.config import Config
from factpipe.publish import cells, charts
from factpipe.records.results import Score, TopHost
from factpipe.shipped import sql
from factpipe.tables import (
    ALIGNMENT,
    ARCHIVE_FILES,
    CONFOUNDS,
    CONTAMINATION,
    CUTOFF_SPLITS,
    EFFECTS,
    EXTRACTOR_AGREEMENT,
    GUIDED_EFFECTS,
    LEADERBOARD,
    PAIRED_TESTS,
    PRIOR_KNOWLEDGE,
    RATES,
    TOP_HOSTS,
)
from factpipe.vocabulary import ALL
from factpipe.warehouse.manifest import Entry
from factpipe.warehouse.store import SnapshotStore, stored_snapshots
from factpipe.warehouse.views import connect_to

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("factpipe.publish"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"percent": cells.percent, "rank": cells.rank, "failures": cells.failures}
_TEMPLATES.filters |= {"number": "{:,}".format, "decimal": cells.decimal, "dollars": cells.dollars}


def render_report(store: SnapshotStore, entries: Sequence[Entry], config: Config) -> str:
    """`entries` are the archive, the slices that the leaderboard read, and last the leaderboard itself."""
    board = entries[-1]
    with connect_to([(store, entries)]) as database:
        funnel, benchmark, labellers, retrieval, pages, ablations, (twins,) = (
            database.sql(query).pl().to_dicts()
            for query in (
                "FROM funnel",
                *(
                    sql(f"report/{name}")
                    for name in ("benchmark", "labellers", "retrieval", "pages", "ablations", "twins")
                ),
            )
        )
    scores, rates = store.read(LEADERBOARD, board), store.read(RATES, board)
    explained, measures = cells.explained(scores)
    kept = {row["stage"]: row["items"] for row in funnel if row["fate"] == "kept"}
    return _TEMPLATES.get_template("report.html").render(
        snapshot=store.snapshot,
        board=board,
        version=__version__,
        config=config,
        tracks=[_track([s for s in scores if s.track == track]) for track in dict.fromkeys(s.track for s in scores)],
        tests=[t for t in store.read(PAIRED_TESTS, board) if (t.language, t.domain, t.subset) == (ALL, ALL, ALL)],
        alignment=_totals(store.read(ALIGNMENT, board)),
        effects=_totals(store.read(GUIDED_EFFECTS, board)),
        top_hosts=_top_hosts(store.read(TOP_HOSTS, board)),
        explained=explained,
        measures=measures,
        ablations=ablations,
        sweep_chart=charts.sweep_chart(ablations),
        rates=rates,
        threshold_chart=any(rate.n for rate in rates)
        and charts.threshold_chart(store.read(CONTAMINATION, *entries), rates),
        funnel=funnel,
        funnel_chart=charts.funnel_chart(kept),
        benchmark=benchmark,
        labellers=labellers,
        labels=entries[0].facts["labels"],
        retrieval=retrieval,
        pages=pages,
        twins=twins,
        study=_study(store, board),
        files=store.read(ARCHIVE_FILES, *entries),
    )


def _study(store: SnapshotStore, board: Entry) -> dict[str, Any]:
    """With the same models' rates in the home's other snapshots, as they stand now."""
    models = {rate.model for rate in store.read(RATES, board)}
    beside = [
        (other.snapshot, rate)
        for other in stored_snapshots(store.home)
        for rate in other.read(RATES, *other.manifest().consistent())
        if rate.model in models
    ]
    beside.sort(key=lambda row: row[1].model)
    effects = store.read(EFFECTS, board)
    shares = [
        (f"{r.model}, {name}", r.rate, r.rate_low, r.rate_high)
        for name, r in beside
        if r.metric == ALL and r.rate is not None
    ]
    gaps = [(e.system, e.difference, e.low, e.high) for e in effects if e.measure == "macro_f1" and not e.remark]
    return {
        "snapshots": {name for name, _ in beside},
        "beside": beside,
        "beside_chart": shares and charts.interval_chart(shares, "Contaminated under all metrics"),
        "effects": effects,
        "effect_chart": gaps and charts.interval_chart(gaps, "Macro-F1, contaminated minus clean", signed=True),
        "splits": store.read(CUTOFF_SPLITS, board),
        "knowledge": store.read(PRIOR_KNOWLEDGE, board),
        "extractors": store.read(EXTRACTOR_AGREEMENT, board),
        "confounds": store.read(CONFOUNDS, board),
    }


def _totals(rows: Sequence[Any]) -> list[Any]:
    """Over all claims first, then per language."""
    return [row for row in rows if row.domain == ALL]


def _top_hosts(rows: Sequence[TopHost]) -> dict[tuple[str, str | None], list[TopHost]]:
    grouped: dict[tuple[str, str | None], list[TopHost]] = {}
    for row in _totals(rows):
        grouped.setdefault((row.language, row.system), []).append(row)
    return grouped


def _track(scores: Sequence[Score]) -> dict[str, Any]:
    slices: dict[tuple[str, str, str], list[Score]] = {}
    for score in scores:
        slices.setdefault((score.language, score.domain, score.subset), []).append(score)
    overall = slices[ALL, ALL, ALL]
    parts = {key[:2]: {s.system: s for s in rows} for key, rows in slices.items() if key[2] == ALL}
    return {
        "name": overall[0].track,
        "overall": overall,
        "chart": charts.interval_chart(
            [(s.system, s.macro_f1, s.macro_f1_low, s.macro_f1_high) for s in overall], "Macro-F1"
        ),
        "controlled": slices.get((ALL, ALL, "controlled"), []),
        "margins": {key: rows for key, rows in parts.items() if key.count(ALL) == 1},
        "cells": {key: rows for key, rows in parts.items() if ALL not in key},
    }
