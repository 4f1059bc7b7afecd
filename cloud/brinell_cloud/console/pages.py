"""The console's pages."""

import gzip
import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from mimetypes import guess_type
from typing import Annotated, Any, get_args

from fastapi import APIRouter, Query, Request, Response

from brinell.diagnosis.outlook import outlook
from brinell.fields import DAY, END_OF_TIME, Name, Text
from brinell.machine.catalogue import entries
from brinell.machine.zones import MachineClass
from brinell.messages.desired import DEFAULT_MODEL
from brinell.methods import EXTRACTORS
from brinell.report.evidence import evidence
from brinell.report.figures import Figure
from brinell.report.pages import ASSETS
from brinell.report.scores import confusion_figure, search_figure
from brinell.report.trends import Mark, trend_figures
from brinell_cloud.access import audit, tokens
from brinell_cloud.api.parameters import Admin, Cloud, IdInPath, NameInPath, Offset, VersionInPath, Viewer
from brinell_cloud.console.rendering import render
from brinell_cloud.errors import NotFoundError
from brinell_cloud.jobs import records
from brinell_cloud.labelled.classes import classes
from brinell_cloud.labelled.selection import select, sensor_kinds
from brinell_cloud.labelled.suggestions import suggestions
from brinell_cloud.models import coverage, versions
from brinell_cloud.plant import alarms, gateways, labels, points, readings, recordings
from brinell_cloud.service import Service
from brinell_cloud.store.documents import Scope
from brinell_cloud.store.tables import Recording

router = APIRouter()
PAGE = 50
_SUGGESTED = 5
_POINTS_ON_A_PAGE, _SPARKLINE_READINGS = 250, 30
_USUAL_DAYS, _ALL = 30, 10_000
_STATIC = ASSETS | {
    name: files("brinell_cloud.console") / "static" / name for name in ("console.css", "console.js", "icon.svg")
}


def _choices() -> dict[str, Any]:
    designations = dict.fromkeys(entry.designation for entry in entries())
    return {"machine_classes": get_args(MachineClass), "catalogue": list(designations)}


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
def plant_page(
    request: Request, service: Cloud, _: Viewer, search: Text = "", state: Text = "", offset: Offset = 0
) -> Response:
    found = points.listed(service.db, _POINTS_ON_A_PAGE, offset, points.Choice(search=search, state=state or None))
    machines = defaultdict(list)  # In the order of each machine's worst point.
    for point in found.items:
        machines[point.machine].append(point)
    return render(
        request,
        "plant",
        machines=machines,
        levels=readings.recent_levels(service.db, [point.id for point in found.items], _SPARKLINE_READINGS),
        counts=Counter(points.tally(service.db, points.Choice(search=search))),
        states=points.STATES,
        search=search,
        state=state,
        total=found.total,
        offset=offset,
        size=_POINTS_ON_A_PAGE,
    )


@router.get("/points/{point}")
def point_page(
    point: NameInPath, request: Request, service: Cloud, _: Viewer, days: Annotated[int, Query(ge=0, le=_ALL)] = 0
) -> Response:
    row, history = points.get(service.db, point), alarms.listed(service.db, 20, 0, point=point).items
    # A route's visits are weeks apart, and may have been uploaded long after.
    days = days or (_USUAL_DAYS if row.gateway else _ALL)
    since = time.time() - days * DAY
    trend = readings.trend(service.db, point, since, END_OF_TIME, 400)
    marks = [Mark(alarm.raised, alarm.condition.title) for alarm in history if alarm.raised >= since]
    return render(
        request,
        "point",
        point=row,
        found=row.diagnosis,
        alarms=history,
        days=days,
        trends=trend_figures(trend, row.place, row.diagnosis, marks, "Local time"),
        stored=recordings.listed(service.db, 12, 0, point=point).items,
        models=versions.listed(service.db, _ALL, 0).items,
        **_choices(),
    )


@router.get("/points/{point}/evidence")
def point_evidence(
    point: NameInPath,
    request: Request,
    service: Cloud,
    _: Viewer,
    at: Annotated[float, Query(ge=0, le=END_OF_TIME)] = END_OF_TIME,
) -> Response:
    """A part of a page: the stored waveform that is nearest to a moment."""
    return render(request, "evidence", shown=_shown(service, recordings.nearest(service.db, point, at)))


@router.get("/alarms")
def alarms_page(
    request: Request, service: Cloud, _: Viewer, closed: bool = False, shelved: bool = False, offset: Offset = 0
) -> Response:
    found = alarms.listed(service.db, PAGE, offset, closed=closed, shelved=None if closed else shelved)
    places = points.by_id(service.db, (alarm.point for alarm in found.items))
    return render(
        request, "alarms", found=found, points=places, closed=closed, shelved=shelved, offset=offset, size=PAGE
    )


@router.get("/alarms/{alarm}")
def alarm_page(alarm: IdInPath, request: Request, service: Cloud, _: Viewer) -> Response:
    found, showing = alarms.get(service.db, alarm), alarms.recordings_that_show(service.db, alarm)
    point = points.get(service.db, found.alarm.point) if found.alarm.point else None
    latest = point.diagnosis if point and found.alarm.ended is None else None
    trouble = found.alarm.condition.trouble(latest) if latest else None
    return render(
        request,
        "alarm",
        outlook=outlook(trouble, latest.time) if trouble and latest else None,
        alarm=found.alarm,
        comments=found.comments,
        showing=len(showing),
        point=point,
        shown=_shown(service, recordings.get(service.db, showing[-1]) if showing else None),
    )


@router.get("/recordings")
def recordings_page(
    request: Request,
    service: Cloud,
    _: Viewer,
    point: Text = "",
    label: Text = "",
    model: Name | None = None,
    offset: Offset = 0,
) -> Response:
    offered = _model_names(service)
    selection = select(service, Scope(model=model or offered[0]))
    named, labelled = (None, False) if label == "-" else (label or None, None)
    found = recordings.listed(service.db, PAGE, offset, point=point or None, label=named, labelled=labelled)
    return render(
        request,
        "recordings",
        found=found,
        selection=selection,
        classes=classes(selection),
        model=model or offered[0],
        model_names=offered,
        suggestions=suggestions(service, _SUGGESTED),
        point=point,
        label=label,
        offset=offset,
        size=PAGE,
        **_choices(),
    )


@router.get("/recordings/{recording}")
def recording_page(recording: IdInPath, request: Request, service: Cloud, _: Viewer) -> Response:
    return render(
        request,
        "recording",
        labels=labels.names(service.db),
        shown=_shown(service, recordings.get(service.db, recording)),
    )


@router.get("/models")
def models_page(request: Request, service: Cloud, _: Viewer) -> Response:
    models = [
        (model, versions.history(service.db, model.name, PAGE, 0).items)
        for model in versions.listed(service.db, _ALL, 0).items
    ]
    jobs = records.listed(service.db, 5, 0).items
    curves = jobs[0].progress.curves if jobs and jobs[0].state == "running" and jobs[0].progress else None
    return render(
        request,
        "models",
        models=models,
        jobs=jobs,
        search=curves and search_figure(curves),
        methods=[extractor.model_fields["method"].default for extractor in EXTRACTORS],
        model_names=_model_names(service),
        kinds=sensor_kinds(service),
        is_any_limited=any(own.settings and own.settings.points for _, history in models for own in history),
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
        for number in dict.fromkeys((version, against or line.active or version))
    ]
    figures = [confusion_figure(shown[0].labels, shown[0].score.confusion), search_figure(shown[0].curves)]
    return render(
        request,
        "version",
        model=line,
        shown=shown,
        figures=figures,
        fits=coverage.point_fits(service.db, model, shown[0]),
        left_out=records.get(service.db, shown[0].job).left_out if shown[0].job else None,
        gateways=gateways.listed(service.db, _ALL, 0).items,
    )


@router.get("/gateways")
def gateways_page(request: Request, service: Cloud, _: Viewer) -> Response:
    return render(request, "gateways", gateways=gateways.listed(service.db, _ALL, 0).items)


@router.get("/access")
def access_page(request: Request, service: Cloud, _: Admin, offset: Offset = 0) -> Response:
    trail = audit.trail(service.db, PAGE, offset)
    return render(
        request, "access", tokens=tokens.listed(service.db, _ALL, 0).items, trail=trail, offset=offset, size=PAGE
    )


@cache
def _packed(name: str) -> bytes:
    return gzip.compress(_STATIC[name].read_bytes(), 4)


@dataclass(frozen=True)
class _Shown:
    recording: Recording
    figures: list[Figure]


def _shown(service: Service, row: Recording | None) -> _Shown | None:
    if not row:
        return None
    recording = recordings.load(service, row)
    if row.diagnosis and row.diagnosis.stretch:
        recording = recording.cut(*(round(seconds * recording.sample_rate) for seconds in row.diagnosis.stretch))
    normal = row.point and recordings.nearest(service.db, row.point, row.time, cause="baseline", specimen=row.specimen)
    baseline = recordings.load(service, normal) if normal and normal.id != row.id else None
    return _Shown(row, evidence(recording, recordings.place_of(row), baseline))


def _model_names(service: Service) -> list[str]:
    """To choose from: those that are switched on come first, and among them the default."""
    found = versions.listed(service.db, _ALL, 0).items
    likeliest = sorted(found, key=lambda model: (not model.active, model.name != DEFAULT_MODEL))
    return [model.name for model in likeliest] or [DEFAULT_MODEL]


def _running(service: Service) -> Counter[tuple[str, int | None]]:
    """How many gateways report each version."""
    reports = (gateway.status.models for gateway in gateways.listed(service.db, _ALL, 0).items if gateway.status)
    return Counter((name, model.version) for models in reports for name, model in models.items())
