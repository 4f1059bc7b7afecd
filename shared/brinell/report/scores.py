"""Figures of how a model was found and how it scored."""

from html import escape

from brinell.report.figures import Figure, figure, line


def confusion_figure(labels: list[str], confusion: list[list[int]]) -> Figure:
    names = [escape(label) for label in labels]
    trace = {
        "type": "heatmap",
        "x": names,
        "y": names,
        "z": [[count / max(sum(row), 1) for count in row] for row in confusion],
        "text": [[count or "" for count in row] for row in confusion],
        "texttemplate": "%{text}",
        "hovertemplate": "%{y} taken for %{x}: %{text}<extra></extra>",
        "colorscale": [[0, "#f8fafc"], [1, "#1d4ed8"]],
        "showscale": False,
        "zmin": 0,
        "zmax": 1,
        "xgap": 1,
        "ygap": 1,
    }
    axis = {"type": "category", "showgrid": False, "dtick": 1}
    return figure(
        "Confusion matrix, in windows",
        "Answer",
        "Truth",
        [trace],
        xaxis=axis,
        yaxis=axis | {"autorange": "reversed"},
        height=max(260, 130 + 20 * len(labels)),
    )


def search_figure(curves: dict[str, list[float]]) -> Figure:
    traces = [
        line(name, range(1, len(costs) + 1), costs, width=2) | {"mode": "lines+markers"}
        for name, costs in curves.items()
    ]
    return figure(
        "Searches", "Iteration", "Best cost on training folds", traces, showlegend=True, yaxis={"rangemode": "tozero"}
    )
