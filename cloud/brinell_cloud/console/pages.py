"""The console's pages."""

import gzip
import time
from collections import Counter, defaultdict
from functools import cache
from importlib.resources import files
from mimetypes import guess_type
from typing import Annotated, Any, get_args

from fastapi import APIRouter, Query, Request, Response

from brinell.diagnosis.schema import Diagnosis
from brinell.machine.bearing import CATALOGUE
from brinell.machine.nameplate import MachineClass
from brinell.messages.uplink import Text
from brinell.report.figures import evidence
from brinell.report.pages import ASSETS
from brinell.report.scores import confusion_figure, search_figure
from brinell_cloud.access import audit, tokens
from brinell_cloud.api.parameters import Admin, Cloud, IdInPath, NameInPath, Offset, VersionInPath, Viewer
from brinell_cloud.console.rendering import render
from brinell_cloud.console.trends import trend_figures
from brinell_cloud.errors import NotFoundError
from brinell_cloud.jobs import records
from brinell_cloud.models import versions
from brinell_cloud.plant import alarms, gateways, points, readings, recordings
from brinell_cloud.service import Service
from brinell_cloud.store.database import Row
from brinell_cloud.training.recipes import RECIPES

router = APIRouter()
PAGE = 50
_ALL = 10_000
_STATIC = ASSETS | {
    name: files("brinell_cloud.console") / "static" / name for name in ("console.css", "console.js", "icon.svg")
}
_CHOICES: dict[str, Any] = {"machine_classes": get_args(MachineClass), "catalogue": list(CATALOGUE)}


@router.get("/static/{name}")
def static(name: str, request: Request) -> Response:
    if name not in _STATIC:
        raise NotFoundError("there is no such file")
    headers = {"Cache-Control": "max-age=86400", "Vary": "Accept-Encoding"}
    if "gzip" not in request.headers.get("accept-encoding", ""):
        return Response(_STATIC[name].read_bytes(), 200, headers, guess_type(name)[0])
    return Response(_packed(name), 200, headers | {"Content-Encoding": "gzip"}, guess_type(name)[0])


@router.get("/sign-in")
def sign_in_page(request: Request) -> Response:
    return render(request, "sign_in")


@router.get("/")
def plant_page(request: Request, service: Cloud, _: Viewer, search: Text = "", state: Text = "") -> Response:
    found = points.listed(service.db, search=search)
    machines = defaultdict(list)  # In the order of each machine's worst point.
    for point in found:
        if state in ("", point["state"]):
            machines[point["settings"]["machine"]].append(point)
    counts = Counter(point["state"] for point in found)
    levels = readings.recent_levels(service.db, 30)
    return render(
        request,
        "plant",
        machines=machines,
        levels=levels,
        counts=counts,
        states=points.STATES,
        search=search,
        state=state,
    )


@router.get("/points/{point}")
def point_page(
    point: NameInPath, request: Request, service: Cloud, _: Viewer, days: Annotated[int, Query(ge=1, le=10_000)] = 30
) -> Response:
    row, history = points.get(service.db, point), alarms.listed(service.db, 20, 0, point=point)["items"]
    trend = readings.trend(service.db, point, time.time() - days * 86_400, 5e9, 400)
    return render(
        request,
        "point",
        point=row,
        found=_diagnosis(row),
        alarms=history,
        days=days,
        trends=trend_figures(row, trend, history),
        stored=recordings.listed(service.db, 12, 0, point=point)["items"],
        models=versions.listed(service.db, _ALL, 0)["items"],
        **_CHOICES,
    )


@router.get("/points/{point}/evidence")
def point_evidence(
    point: NameInPath, request: Request, service: Cloud, _: Viewer, at: Annotated[float, Query(ge=0, le=5e9)] = 5e9
) -> Response:
    """A part of a page: the stored waveform that is nearest to a moment."""
    return render(request, "evidence", **_evidence(service, recordings.nearest(service.db, point, at)))


@router.get("/alarms")
def alarms_page(request: Request, service: Cloud, _: Viewer, closed: bool = False, offset: Offset = 0) -> Response:
    found = alarms.listed(service.db, PAGE, offset, closed=closed)
    settings = {point["id"]: point["settings"] for point in points.listed(service.db)}
    return render(request, "alarms", found=found, settings=settings, closed=closed, offset=offset, size=PAGE)


@router.get("/alarms/{alarm}")
def alarm_page(alarm: IdInPath, request: Request, service: Cloud, _: Viewer) -> Response:
    row = alarms.get(service.db, alarm)
    newest = recordings.get(service.db, row["recordings"][-1]) if row["recordings"] else None
    return render(
        request,
        "alarm",
        alarm=row,
        point=row["point"] and points.get(service.db, row["point"]),
        **_evidence(service, newest),
    )


@router.get("/recordings")
def recordings_page(
    request: Request, service: Cloud, _: Viewer, point: Text = "", label: Text = "", offset: Offset = 0
) -> Response:
    chosen: dict[str, Any] = {"labelled": False} if label == "-" else {"label": label or None}
    found = recordings.listed(service.db, PAGE, offset, point=point or None, **chosen)
    return render(
        request,
        "recordings",
        found=found,
        classes=recordings.classes(service.db),
        point=point,
        label=label,
        offset=offset,
        size=PAGE,
        **_CHOICES,
    )


@router.get("/recordings/{recording}")
def recording_page(recording: IdInPath, request: Request, service: Cloud, _: Viewer) -> Response:
    return render(
        request,
        "recording",
        classes=recordings.classes(service.db),
        **_evidence(service, recordings.get(service.db, recording)),
    )


@router.get("/models")
def models_page(request: Request, service: Cloud, _: Viewer) -> Response:
    models = [
        model | {"versions": versions.history(service.db, model["name"], PAGE, 0)["items"]}
        for model in versions.listed(service.db, _ALL, 0)["items"]
    ]
    jobs = records.listed(service.db, 5, 0)["items"]
    curves = (jobs[0]["progress"] or {}).get("curves") if jobs and jobs[0]["state"] == "running" else None
    return render(
        request,
        "models",
        models=models,
        jobs=jobs,
        search=curves and search_figure(curves),
        methods=list(RECIPES),
        classes=recordings.classes(service.db),
        running=_running(service),
    )


@router.get("/models/{model}/{version}")
def version_page(
    model: NameInPath,
    version: VersionInPath,
    request: Request,
    service: Cloud,
    _: Viewer,
    against: Annotated[int, Query(ge=0, lt=2**31)] = 0,
) -> Response:
    line = versions.describe(service.db, model)
    shown = [
        versions.get(service.db, model, number)
        for number in dict.fromkeys((version, against or line["active"] or version))
    ]
    figures = [confusion_figure(shown[0]["labels"], shown[0]["score"]["confusion"]), search_figure(shown[0]["curves"])]
    return render(
        request,
        "version",
        model=line,
        shown=shown,
        figures=figures,
        gateways=gateways.listed(service, _ALL, 0)["items"],
    )


@router.get("/gateways")
def gateways_page(request: Request, service: Cloud, _: Viewer) -> Response:
    return render(request, "gateways", gateways=gateways.listed(service, _ALL, 0)["items"])


@router.get("/access")
def access_page(request: Request, service: Cloud, _: Admin, offset: Offset = 0) -> Response:
    trail = audit.trail(service.db, PAGE, offset)
    return render(
        request, "access", tokens=tokens.listed(service.db, _ALL, 0)["items"], trail=trail, offset=offset, size=PAGE
    )


@cache
def _packed(name: str) -> bytes:
    return gzip.compress(_STATIC[name].read_bytes(), 4)


def _diagnosis(row: Row) -> Diagnosis | None:
    return Diagnosis.model_validate(row["diagnosis"]) if row["diagnosis"] else None


def _evidence(service: Service, row: Row | None) -> dict[str, Any]:
    if not row:
        return {"recording": None}
    found, (recording, nameplate) = _diagnosis(row), recordings.load(service, row)
    if found and found.stretch:
        recording = recording.cut(*(round(seconds * recording.sample_rate) for seconds in found.stretch))
    normal = row["point"] and recordings.nearest(
        service.db, row["point"], row["time"], cause="baseline", specimen=row["specimen"]
    )
    baseline = recordings.load(service, normal)[0] if normal and normal["id"] != row["id"] else None
    return {"recording": row, "found": found, "figures": evidence(recording, nameplate, baseline)}


def _running(service: Service) -> Counter[tuple[str, int]]:
    """How many gateways report each version."""
    reports = (
        gateway["status"]["models"] for gateway in gateways.listed(service, _ALL, 0)["items"] if gateway["status"]
    )
    return Counter((name, model["version"]) for models in reports for name, model in models.items())
