"""Turning a template and its values into a response."""

from datetime import UTC, datetime
from typing import Any

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from markupsafe import Markup

from brinell import extras
from brinell.diagnosis.advice import STATE_NAMES
from brinell.report.pages import environment
from brinell_cloud.errors import UnknownTokenError
from brinell_cloud.plant.evidence import LABELLING_KINDS


def _when(seconds: float | None, style: str = "moment") -> Markup:
    """The browser rewrites it in local time."""
    if seconds is None:
        return Markup('<span class="muted">never</span>')
    moment = datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
    return Markup(f'<time datetime="{moment}" class="{style}">{moment[:16]} UTC</time>')


def _sparkline(levels: list[float]) -> Markup:
    """From zero, so that noise on a steady level looks as small as it is."""
    if len(levels) < 2:
        return Markup()
    scale, step = 22 / (max(*levels, 2 * min(levels)) or 1), 100 / (len(levels) - 1)
    line = " ".join(["%d,%.1f" % (n * step, 23 - level * scale) for n, level in enumerate(levels)])  # noqa: UP031 (Faster.)
    return Markup(
        f'<svg class="spark" viewBox="0 0 100 24" role="img" aria-label="RMS trend"><polyline points="{line}"/></svg>'
    )


_PAGES = environment("brinell_cloud.console")
_PAGES.filters |= {"when": _when, "sparkline": _sparkline}
_PAGES.globals |= {
    "LABELLING_KINDS": LABELLING_KINDS,
    "version": extras.version(),
    "STATE_NAMES": STATE_NAMES | {"silent": "Silent"},
}


def render(request: Request, template: str, status: int = 200, **values: Any) -> HTMLResponse:
    caller = request.scope["caller"]
    role = caller.role if caller else None
    rights = {"can_operate": role in ("operator", "admin"), "is_admin": role == "admin"}
    return HTMLResponse(
        _PAGES.get_template(f"{template}.html").render(request=request, caller=caller, **rights, **values), status
    )


def error_page(request: Request, status: int, sentence: str) -> Response:
    if status == UnknownTokenError.status:
        return RedirectResponse(
            str(
                request.url.replace(scheme="", netloc="", path="/sign-in", query="").include_query_params(
                    next=request.url.path
                )
            ),
            303,
        )
    return render(request, "error", status, message=sentence)
