"""Vega-Lite charts, drawn to SVG here so that a page loads no chart library."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from markupsafe import Markup

from factpipe.schema.records.contamination import ContaminationRate, ContaminationScore
from factpipe.schema.records.results import Score
from factpipe.schema.vocabulary import ALL
from factpipe.scoring.agreement import THRESHOLDS

_BLUE = "#3b82cc"
_TREND_SNAPSHOTS = 24
_STYLE = {
    "background": "transparent",
    "view": {"stroke": None},
    "axis": {"labelFontSize": 12, "titleFontSize": 12, "titleFontWeight": "normal", "gridOpacity": 0.5},
    "legend": {
        "orient": "bottom",
        "labelFontSize": 12,
        "title": None,
        "labelLimit": 460,
        "layout": {"bottom": {"direction": "vertical"}},
        "symbolBaseFillColor": "#8a94a3",
        "columns": 2,
    },
}
_CIRCLE = {"type": "circle", "size": 90, "opacity": 1}
_DOT = {"type": "point", "size": 110, "opacity": 1, "filled": True}
_COSTS = {"usd_per_claim": (1_000, "Dollars per 1,000 claims"), "tokens_per_claim": (1, "Tokens per claim")}
_PERCENT = {"scale": {"domain": [0, 1]}, "axis": {"format": "%", "tickCount": 5}, "type": "quantitative"}


def _svg(rows: Sequence[Mapping[str, Any]], **spec: Any) -> Markup:
    import vl_convert

    chart = {"data": {"values": list(rows)}, "width": 460, "config": _STYLE, **spec}
    return Markup(vl_convert.vegalite_to_svg(chart, allowed_base_urls=[]))


def _name_axis(field: str) -> dict[str, Any]:
    return {"field": field, "type": "nominal", "sort": None, "title": None, "axis": {"labelLimit": 220}}


def interval_chart(rows: Sequence[tuple[Any, ...]], title: str, signed: bool = False) -> Markup:
    """Draw a dot and an interval per row. Each row is a name, a fraction, and the ends of its interval."""
    axis = _PERCENT | {"scale": {"zero": True}} if signed else _PERCENT
    rule = {"x": {"field": "low", "title": f"{title}, with its 95% interval", **axis}, "x2": {"field": "high"}}
    return _svg(
        [dict(zip(("name", "value", "low", "high"), row, strict=True)) for row in rows],
        height={"step": 28},
        encoding={"y": _name_axis("name"), "color": {"value": _BLUE}},
        layer=[
            {"mark": {"type": "rule", "strokeWidth": 2}, "encoding": rule},
            {"mark": _CIRCLE, "encoding": {"x": {"field": "value", **axis}}},
        ],
    )


def funnel_chart(kept: Mapping[str, int]) -> Markup:
    text = {"mark": {"type": "text", "align": "left", "dx": 4}, "encoding": {"text": {"field": "items", "format": ","}}}
    return _svg(
        [{"stage": stage, "items": items} for stage, items in kept.items()],
        height={"step": 28},
        encoding={"y": _name_axis("stage"), "x": {"field": "items", "type": "quantitative", "title": "Items kept"}},
        layer=[{"mark": {"type": "bar", "color": _BLUE}}, text],
    )


def threshold_chart(scores: Sequence[ContaminationScore], rates: Sequence[ContaminationRate]) -> Markup:
    rows = []
    for rate in rates:
        own = [s.score for s in scores if (s.model, s.metric) == (rate.model, rate.metric) and s.score is not None]
        if own and rate.threshold is not None:
            values, line = np.array(own), f"{rate.model}, {rate.metric}"
            for limit in sorted({rate.threshold, *THRESHOLDS}):
                share = float((values > limit).mean())
                rows.append({"line": line, "limit": limit, "share": share, "used": limit == rate.threshold})
    return _svg(
        rows,
        height=220,
        encoding={
            "x": {"field": "limit", "type": "quantitative", "title": "Threshold (a dot marks the one in use)"},
            "y": {"field": "share", "title": "Claims above it", **_PERCENT},
            "color": {"field": "line", "type": "nominal"},
        },
        layer=[{"mark": "line"}, {"mark": _CIRCLE, "transform": [{"filter": {"field": "used", "equal": True}}]}],
    )


def sweep_chart(ablations: Sequence[Mapping[str, Any]]) -> Markup | None:
    """Draw HCPI, or macro-F1 where there is none, against dollars, or tokens where the calls were free."""
    score = "hcpi" if all(row["hcpi"] is not None for row in ablations) else "macro_f1"
    cost = "usd_per_claim" if all(row["usd_per_claim"] for row in ablations) else "tokens_per_claim"
    rows = [
        {
            "score": row[score],
            "cost": row[cost] * _COSTS[cost][0],
            "line": f"{row['model']}, {row['track']}: top_k = {row['top_k']}{', all at once' * (not row['augment'])}",
            "k": f"k = {row['k'] * row['reflect']:g}",
        }
        for row in ablations
        if row[cost] is not None
    ]
    free = {"type": "quantitative", "scale": {"zero": False, "padding": 24}}
    encoding = {
        "x": {"field": "cost", "title": _COSTS[cost][1], **free},
        "y": {"field": "score", "title": "HCPI" if score == "hcpi" else "Macro-F1", "axis": {"format": "%"}, **free},
    }
    color = {"color": {"field": "line", "legend": {"columns": 1}}}
    layers = [
        {"mark": "line", "encoding": color},
        {"mark": _DOT, "encoding": color | {"shape": {"field": "k", "legend": {"columns": 5}}}},
    ]
    return _svg(rows, height=260, encoding=encoding, layer=layers) if len(rows) > 1 else None


def _system_colors(count: int) -> dict[str, Any]:
    scheme = "tableau10" if count <= 10 else "tableau20"
    return {"field": "system", "scale": {"scheme": scheme}, "legend": {"symbolOpacity": 1, "symbolType": "circle"}}


def cost_chart(scores: Sequence[Score]) -> Markup | None:
    """Draw macro-F1 against dollars, or against tokens where no system was paid for."""
    cost = "usd_per_claim" if any(score.usd_per_claim for score in scores) else "tokens_per_claim"
    rows = [
        {"system": s.system, "track": f"{s.track} track", "cost": getattr(s, cost) * _COSTS[cost][0]}
        | {"score": s.macro_f1, "low": s.macro_f1_low, "high": s.macro_f1_high}
        for s in scores
        if getattr(s, cost) and not s.unanswered
    ]
    logarithmic = {"scale": {"type": "log", "padding": 40}, "axis": {"tickCount": 4, "format": "~g"}}
    encoding = {
        "x": {"field": "cost", "type": "quantitative", "title": f"{_COSTS[cost][1]} (logarithmic)", **logarithmic},
        "y": {"field": "score", "title": "Macro-F1", **_PERCENT, "scale": {"zero": False, "padding": 12}},
        "color": _system_colors(len(rows)),
    }
    layers = [
        {"mark": {"type": "rule", "opacity": 0.4}, "encoding": {"y": {"field": "low"}, "y2": {"field": "high"}}},
        {"mark": _DOT, "encoding": {"shape": {"field": "track"}} if len({row["track"] for row in rows}) > 1 else {}},
    ]
    return _svg(rows, height=300, encoding=encoding, layer=layers) if len(rows) > 1 else None


def trend_chart(scores: pl.DataFrame | None) -> Markup | None:
    """Draw macro-F1 over a feed's leaderboards, oldest first. No submissions: one name may be several systems."""
    whole = {"errors": 0, "missing": 0, "self_reported": False}
    overall = pl.DataFrame() if scores is None else scores.filter(language=ALL, domain=ALL, subset=ALL, **whole)
    if not len(overall) or len(snapshots := overall["snapshot"].unique(maintain_order=True)[-_TREND_SNAPSHOTS:]) < 2:
        return None
    encoding = {
        "x": {"field": "snapshot", "sort": snapshots.to_list(), "title": None, "axis": {"labelAngle": -30}},
        "y": {"field": "macro_f1", "title": "Macro-F1", **_PERCENT},
        "color": _system_colors(overall["system"].n_unique()),
    }
    rows = overall.filter(pl.col("snapshot").is_in(snapshots.implode())).select("snapshot", "system", "macro_f1")
    return _svg(rows.to_dicts(), height=260, encoding=encoding, mark={"type": "line", "point": True})
