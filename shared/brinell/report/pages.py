"""The templates and assets that reports and the console share."""

from importlib.resources import files
from typing import NamedTuple

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from brinell.diagnosis.advice import STATE_NAMES, advice, headline
from brinell.diagnosis.outlook import outlooks
from brinell.diagnosis.schema import FLAGGED, Diagnosis
from brinell.diagnosis.signs import sentence_case
from brinell.modes import MODES, mode
from brinell.monitor.troubles import troubles

ASSETS = {
    "plotly.js": files("plotly") / "package_data" / "plotly.min.js",
    **{asset.name: asset for asset in (files("brinell.report") / "static").iterdir()},
}


class Badge(NamedTuple):
    state: str
    """Whose colour and sign it has."""
    text: str


def verdict_badge(found: Diagnosis) -> Badge:
    """A sound bearing on a machine that shakes or runs hot is not shown in green."""
    pressing = [named.title.lower() for named in troubles(found) if named.trouble.level != "watch"]
    if pressing and found.state not in FLAGGED:
        return Badge("fault" if found.level == "act" else "suspect", sentence_case(" and ".join(pressing)))
    return Badge(found.state, headline(found))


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
        "verdict_badge": verdict_badge,
        "advice": advice,
        "outlooks": outlooks,
        "STATE_NAMES": STATE_NAMES,
        "MODES": MODES,
        "mode": mode,
    }
    pages.globals["inline"] = lambda name: Markup(ASSETS[name].read_text(encoding="utf-8"))
    pages.filters["number"] = lambda value, spec=".3g": "" if value is None else format(value, spec)
    return pages
