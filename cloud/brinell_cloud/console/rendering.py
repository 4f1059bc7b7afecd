"""Turning a template and its values into a response."""

import re
from datetime import UTC, datetime
from typing import Any, get_args
from urllib.parse import urlencode

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from markupsafe import Markup, escape

from brinell import extras
from brinell.machine.catalogue import entries
from brinell.machine.zones import MachineClass
from brinell.report.pages import environment
from brinell_cloud.access.passwords import SHORTEST
from brinell_cloud.errors import UnknownTokenError
from brinell_cloud.plant.evidence import LABELLING_KINDS
from brinell_cloud.plant.overview import GAP_NAMES, STANDING_NAMES
from brinell_cloud.plant.weekly import finding_name
from brinell_cloud.store.tables import PERSON_ROLES

# Rows on a page, and a limit that no list of models, gateways or people reaches.
PAGE, ALL = 50, 10_000
_REFRESH_HEADER = "x-brinell-refresh"
_UTC_TIME = re.compile(r"(\d{4}-\d\d-\d\d \d\d:\d\d) UTC")


def _when(moment: float | datetime | None, style: str = "moment") -> Markup:
    """The browser rewrites it in local time."""
    if moment is None:
        return Markup('<span class="muted">never</span>')
    time = moment if isinstance(moment, datetime) else datetime.fromtimestamp(moment, UTC)
    text = time.astimezone(UTC).isoformat(timespec="seconds")
    return Markup(f'<time datetime="{text}" class="{style}">{text[:16]} UTC</time>')


def _with_local_times(text: str) -> Markup:
    """For a stored sentence that has a time in it."""
    return Markup(_UTC_TIME.sub(r'<time datetime="\1Z">\g<0></time>', escape(text)))


def _exactly(number: float | None) -> str:
    """For a field that must send back what it was given."""
    return "" if number is None else f"{number:.12g}"


def _sparkline(levels: list[float]) -> Markup:
    """From zero, so that noise on a steady level looks as small as it is."""
    if len(levels) < 2:
        return Markup()
    scale, step = 22 / (max(*levels, 2 * min(levels)) or 1), 100 / (len(levels) - 1)
    line = " ".join(f"{n * step:.0f},{23 - level * scale:.1f}" for n, level in enumerate(levels))
    return Markup(
        f'<svg class="spark" viewBox="0 0 100 24" role="img" aria-label="RMS trend"><polyline points="{line}"/></svg>'
    )


_PAGES = environment("brinell_cloud.console")
_PAGES.filters |= {"when": _when, "with_local_times": _with_local_times, "exactly": _exactly, "sparkline": _sparkline}
_PAGES.globals |= {
    "GAP_NAMES": GAP_NAMES,
    "LABELLING_KINDS": LABELLING_KINDS,
    "MACHINE_CLASSES": get_args(MachineClass),
    "PAGE": PAGE,
    "ROLES": PERSON_ROLES,
    "SHORTEST_PASSWORD": SHORTEST,
    "STANDING_NAMES": STANDING_NAMES,
    "designations": lambda: dict.fromkeys(entry.designation for entry in entries()),
    "finding_name": finding_name,
    "version": extras.version(),
}


def is_a_refresh(request: Request) -> bool:
    """Then only the page's live parts are used, and its charts need not be made."""
    return _REFRESH_HEADER in request.headers


def render(request: Request, template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    caller = request.scope["caller"]
    role = caller.role if caller else None
    rights = {"can_operate": role in ("operator", "admin"), "is_admin": role == "admin"}
    return HTMLResponse(
        _PAGES.get_template(f"{template}.html").render(request=request, caller=caller, **rights, **values), status
    )


def error_page(request: Request, status: int, sentence: str) -> Response:
    if status == UnknownTokenError.status:
        wanted = request.url.path + (f"?{request.url.query}" if request.url.query else "")
        return RedirectResponse(f"/sign-in?{urlencode({'next': wanted})}", 303)
    return render(request, "error", status, message=sentence)
