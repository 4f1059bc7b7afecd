"""The parts that all charts are made of."""

from html import escape
from typing import Any

import numpy as np

from brinell.modes import MODES

Figure = dict[str, Any]
Trace = dict[str, Any]
# Seconds since 1970, which a browser shows in its own zone, or a date as text, which it shows as it is.
Moment = float | str
# Apart for the colour-blind too; cursors also differ by label.
_COLOURS = (
    *("#c2410c", "#7c3aed", "#0f766e", "#a16207", "#0369a1", "#be185d"),
    *("#4d7c0f", "#334155", "#b91c1c", "#0891b2", "#86198f"),
)
CHANNEL_COLOURS = ("#2563eb", "#0d9488", "#d97706", "#7c3aed")
GREY = "#94a3b8"
_POINTS = 3000


def mode_colour(name: str) -> str:
    return _COLOURS[list(MODES).index(name) % len(_COLOURS)] if name in MODES else GREY


def figure(title: str, x: str, y: str, traces: list[Trace], **layout: Any) -> Figure:
    """Plotly reads markup in any text, so callers escape what users wrote."""
    axes = {name: {"title": {"text": text}} | layout.pop(name, {}) for name, text in (("xaxis", x), ("yaxis", y))}
    return {"title": title, "data": traces, "layout": axes | layout}


def line(name: str, x: Any, y: Any, **style: Any) -> Trace:
    return {
        "name": escape(name),
        "x": rounded(x, 7),
        "y": rounded(y, 6),
        "mode": "lines",
        "line": {"width": 1.2} | style,
    }


def rounded(values: Any, digits: int) -> list[float]:
    array = np.nan_to_num(np.asarray(values, np.float64), posinf=0, neginf=0)
    return array.round(digits - int(np.log10(np.abs(array).max(initial=1e-30)))).tolist()


def extremes(values: np.ndarray) -> np.ndarray:
    """Indices that keep every peak when a long series is thinned for the screen."""
    block = 2 * len(values) // _POINTS
    if block < 3:
        return np.arange(len(values))
    blocks = values[: len(values) // block * block].reshape(-1, block)
    return np.unique(np.c_[blocks.argmin(axis=1), blocks.argmax(axis=1)] + block * np.arange(len(blocks))[:, None])
