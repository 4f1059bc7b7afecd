"""The templates and assets that reports and the console share."""

from importlib.resources import files

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from brinell.diagnosis.advice import STATE_NAMES, advice, headline
from brinell.diagnosis.outlook import outlooks
from brinell.modes import MODES, mode

ASSETS = {
    "plotly.js": files("plotly") / "package_data" / "plotly.min.js",
    "charts.js": files("brinell.report") / "static" / "charts.js",
    "base.css": files("brinell.report") / "static" / "base.css",
}


def environment(*packages: str) -> Environment:
    """Templates from ``packages`` and the shared ones, with everything escaped."""
    loader = ChoiceLoader([PackageLoader(package) for package in (*packages, "brinell.report")])
    pages = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    pages.globals |= {
        "headline": headline,
        "advice": advice,
        "outlooks": outlooks,
        "STATE_NAMES": STATE_NAMES,
        "MODES": MODES,
        "mode": mode,
    }
    pages.globals["inline"] = lambda name: Markup(ASSETS[name].read_text(encoding="utf-8"))
    pages.filters["number"] = lambda value, spec=".3g": "" if value is None else format(value, spec)
    return pages
