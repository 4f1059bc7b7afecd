"""The plant, and one machine."""

from collections import Counter
from typing import Literal

from fastapi import APIRouter, Request, Response

from brinell.fields import Text
from brinell_cloud.api.parameters import Cloud, IdInPath, Offset, Viewer
from brinell_cloud.console.rendering import PAGE, render
from brinell_cloud.console.train import drawn_shafts
from brinell_cloud.plant import alarms, machines, overview, points, readings
from brinell_cloud.plant.needs import needs
from brinell_cloud.plant.overview import STANDINGS, Standing

router = APIRouter()
_SPARKLINE_READINGS, _ALARMS_OF_A_MACHINE, _POINTS_OF_A_MACHINE = 30, 20, 1000


@router.get("/")
def plant_page(
    request: Request,
    service: Cloud,
    _: Viewer,
    area: Text | None = None,
    search: Text = "",
    level: Standing | Literal[""] = "",
    mode: Text = "",
    offset: Offset = 0,
) -> Response:
    """An empty ``area`` stands for the machines that have none."""
    with service.db.read() as session:
        found, offline = overview.survey(session, search=search, mode=mode), overview.cut_off(session)
        in_area = [machine for machine in found if area is None or (machine.area or "") == area]
        chosen = [machine for machine in in_area if not level or machine.has(level)]
        shown = chosen[offset : offset + PAGE]
        overview.add_points(session, shown)
        wrong = needs(session, shown)
    counts = Counter(machine.standing for machine in in_area)
    counts["unwatched"] = sum(machine.has("unwatched") for machine in in_area)
    worst_points = [machine.points[0].id for machine in shown if machine.points]
    return render(
        request,
        "plant",
        offline=offline,
        areas=overview.areas(found),
        counts={standing: counts[standing] for standing in STANDINGS if counts[standing] or standing == level},
        in_area=len(in_area),
        machines=shown,
        needs=wrong,
        levels=readings.recent_levels(service.db, worst_points, _SPARKLINE_READINGS),
        filters={"area": area, "search": search or None, "level": level or None, "mode": mode or None},
        is_empty=not (found or search or mode),
        total=len(chosen),
        offset=offset,
    )


@router.get("/machines/{machine}")
def machine_page(machine: IdInPath, request: Request, service: Cloud, _: Viewer) -> Response:
    row = machines.get(service.db, machine)
    own = points.of_a_machine(service.db, machine, _POINTS_OF_A_MACHINE)
    with service.db.read() as session:
        views = overview.survey(session, machine=machine)
        overview.add_points(session, views)
        wrong = needs(session, views)
    in_service = [point for point in own if not point.retired]
    return render(
        request,
        "machine",
        machine=row,
        view=views[0] if views else None,
        views={point.id: point for view in views for point in view.points},
        needs=[need for view in views for need in wrong[view.path]],
        shafts=drawn_shafts(row.description, in_service),
        points={point.id: point for point in own},
        levels=readings.recent_levels(service.db, [point.id for point in in_service], _SPARKLINE_READINGS),
        alarms=alarms.listed(service.db, _ALARMS_OF_A_MACHINE, 0, machine=machine).items,
    )
