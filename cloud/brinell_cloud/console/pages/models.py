"""Models, their jobs, and one version."""

from collections import Counter
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from brinell.messages.desired import DEFAULT_MODEL
from brinell.methods import EXTRACTORS
from brinell.report.scores import confusion_figure, search_figure
from brinell_cloud.api.parameters import Cloud, NameInPath, VersionInPath, Viewer
from brinell_cloud.console.rendering import ALL, PAGE, render
from brinell_cloud.jobs import records
from brinell_cloud.labelled.selection import sensor_kinds
from brinell_cloud.models import coverage, versions
from brinell_cloud.plant import gateways
from brinell_cloud.service import Service

router = APIRouter()


@router.get("/models")
def models_page(request: Request, service: Cloud, _: Viewer) -> Response:
    models = [
        (model, versions.history(service.db, model.name, PAGE, 0).items)
        for model in versions.listed(service.db, ALL, 0).items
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
        model_names=model_names(service),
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
        gateways=gateways.listed(service.db, ALL, 0).items,
    )


def model_names(service: Service) -> list[str]:
    """To choose from: those that are switched on come first, and among them the default."""
    found = versions.listed(service.db, ALL, 0).items
    likeliest = sorted(found, key=lambda model: (not model.active, model.name != DEFAULT_MODEL))
    return [model.name for model in likeliest] or [DEFAULT_MODEL]


def _running(service: Service) -> Counter[tuple[str, int | None]]:
    """How many gateways report each version."""
    reports = (gateway.status.models for gateway in gateways.listed(service.db, ALL, 0).items if gateway.status)
    return Counter((name, model.version) for models in reports for name, model in models.items())
