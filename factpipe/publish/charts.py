"""Vega-Lite charts, drawn to SVG here so that the report needs no script."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import vl_convert
from markupsafe import Markup

from factpipe.records.contamination import ContaminationRate, ContaminationScore

_BLUE = "#2f6fb0"
_STYLE = {
    "background": "transparent",
    "view": {"stroke": None},
    "axis": {"labelFontSize": 12, "titleFontSize": 12, "titleFontWeight": "normal", "gridOpacity": 0.5},
    "legend": {"orient": "bottom", "labelFontSize": 12, "title": None, "labelLimit": 460, "columns": 2},
}
_PERCENT = {"scale": {"domain": [0, 1]}, "axis": {"format": "%", "tickCount": 5}, "type": "quantitative"}


def _svg(rows: Sequence[Mapping[str, Any]], **spec: Any) -> Markup:
    chart = {"data": {"values": list(rows)}, "width": 460, "config": _STYLE, **spec}
    return Markup(vl_convert.vegalite_to_svg(chart, allowed_base_urls=[]))


def _names(field: str) -> dict[str, Any]:
    return {"field": field, "type": "nominal", "sort": None, "title": None, "axis": {"labelLimit": 220}}


def interval_chart(rows: Sequence[tuple[Any, ...]], title: str, signed: bool = False) -> Markup:
    """Each row is a name, a fraction, and the ends of its interval."""
    axis = _PERCENT | {"scale": {"zero": True}} if signed else _PERCENT
    rule = {"x": {"field": "low", "title": f"{title}, with its 95% interval", **axis}, "x2": {"field": "high"}}
    return _svg(
        [dict(zip(("name", "value", "low", "high"), row, strict=True)) for row in rows],
        height={"step": 28},
        encoding={"y": _names("name"), "color": {"value": _BLUE}},
        layer=[
            {"mark": {"type": "rule", "strokeWidth": 2}, "encoding": rule},
            {"mark": {"type": "circle", "size": 90, "opacity": 1}, "encoding": {"x": {"field": "value", **axis}}},
        ],
    )


def funnel_chart(kept: Mapping[str, int]) -> Markup:
    return _svg(
        [{"stage": stage, "items": items} for stage, items in kept.items()],
        height={"step": 28},
        encoding={"y": _names("stage"), "x": {"field": "items", "type": "quantitative", "title": "Items kept"}},
        layer=[
            {"mark": {"type": "bar", "color": _BLUE}},
            {
                "mark": {"type": "text", "align": "left", "dx": 4},
                "encoding": {"text": {"field": "items", "format": ","}},
            },
        ],
    )


def threshold_chart(scores: Sequence[ContaminationScore], rates: Sequence[ContaminationRate]) -> Markup:
    rows = []
    for rate in rates:
        own = [s.score for s in scores if (s.model, s.metric) == (rate.model, rate.metric) and s.score is not None]
        if own and rate.threshold is not None:
            values, line = np.array(own), f"{rate.model}, {rate.metric}"
            for limit in sorted({rate.threshold, *(step / 100 for step in range(101))}):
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
        layer=[
            {"mark": "line"},
            {
                "mark": {"type": "circle", "size": 90, "opacity": 1},
                "transform": [{"filter": {"field": "used", "equal": True}}],
            },
        ],
    )


def sweep_chart(ablations: Sequence[Mapping[str, Any]]) -> Markup | None:
    """HCPI, or macro-F1 where there is none, against dollars, or tokens where the calls were free."""
    score = "hcpi" if all(row["hcpi"] is not None for row in ablations) else "macro_f1"
    cost = "usd_per_claim" if all(row["usd_per_claim"] for row in ablations) else "tokens_per_claim"
    rows = [
        {
            "score": row[score],
            "cost": row[cost],
            "line": f"{row['model']}, {row['track']}: {'up to ' * row['augment']}{row['top_k']} documents",
            "k": f"k = {row['k'] * row['reflect']:g}",
        }
        for row in ablations
        if row[cost] is not None
    ]
    free = {"type": "quantitative", "scale": {"zero": False, "padding": 24}}
    encoding = {
        "x": {"field": "cost", "title": f"{'Dollars' if cost == 'usd_per_claim' else 'Tokens'} per claim", **free},
        "y": {"field": "score", "title": "HCPI" if score == "hcpi" else "Macro-F1", "axis": {"format": "%"}, **free},
    }
    lines = {
        "mark": {"type": "line", "point": True},
        "encoding": {"color": {"field": "line", "legend": {"columns": 1}}},
    }
    labels = {"mark": {"type": "text", "dy": -10}, "encoding": {"text": {"field": "k"}}}
    return _svg(rows, height=260, encoding=encoding, layer=[lines, labels]) if len(rows) > 1 else None
