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
    CONTAMINATION,
    GUIDED_EFFECTS,
    LEADERBOARD,
    PAIRED_TESTS,
    RATES,
    TOP_HOSTS,
)
from factpipe.vocabulary import ALL
from factpipe.warehouse.manifest import Entry
from factpipe.warehouse.store import SnapshotStore
from factpipe.warehouse.views import connect_to

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("factpipe.publish"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"percent": cells.percent, "rank": cells.rank, "failures": cells.failures}
_TEMPLATES.filters["number"] = "{:,}".format


def render_report(store: SnapshotStore, entries: Sequence[Entry], config: Config) -> str:
    """`entries` are the archive, the slices that the leaderboard read, and last the leaderboard itself."""
    board = entries[-1]
    with connect_to([(store, entries)]) as database:
        funnel, benchmark, labellers, retrieval, pages = (
            database.sql(query).pl().to_dicts()
            for query in (
                "FROM funnel",
                *(sql(f"report/{name}") for name in ("benchmark", "labellers", "retrieval", "pages")),
            )
        )
    scores, rates = store.read(LEADERBOARD, board), store.read(RATES, board)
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
        files=store.read(ARCHIVE_FILES, *entries),
    )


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
        "chart": charts.score_chart(overall),
        "controlled": slices.get((ALL, ALL, "controlled"), []),
        "margins": {key: rows for key, rows in parts.items() if key.count(ALL) == 1},
        "cells": {key: rows for key, rows in parts.items() if ALL not in key},
    }
