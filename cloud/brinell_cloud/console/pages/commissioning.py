"""Setting a plant up: the spreadsheet, the form for a machine, the catalogue, and what has been retired."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response

from brinell.fields import Id, Text
from brinell.machine import matches
from brinell_cloud.api.parameters import Cloud, IdInPath, Offset, Operator, Viewer
from brinell_cloud.console.machine_form import TEMPLATES, ShaftFields, TemplateName
from brinell_cloud.console.rendering import ALL, PAGE, render
from brinell_cloud.console.train import drawn_shafts
from brinell_cloud.plant import machines, points
from brinell_cloud.service import Service
from brinell_cloud.store.tables import Machine

router = APIRouter()


@router.get("/commissioning")
def commissioning_page(request: Request, service: Cloud, _: Viewer, offset: Offset = 0) -> Response:
    retired = points.listed(service.db, PAGE, offset, points.Choice(retired=True))
    return render(request, "commissioning", templates=TEMPLATES, retired=retired, offset=offset)


@router.get("/machines/new")
def new_machine_page(
    request: Request, service: Cloud, _: Operator, template: TemplateName = "pump", copy: Id | None = None
) -> Response:
    original = machines.get(service.db, copy) if copy else None
    shafts = list(map(ShaftFields.of, original.description.shafts)) if original else TEMPLATES[template].shafts
    return _form(request, service, original, shafts, is_new=True, template=None if copy else template)


@router.get("/machines/{machine}/edit")
def edit_machine_page(machine: IdInPath, request: Request, service: Cloud, _: Operator) -> Response:
    row = machines.get(service.db, machine)
    own = [point for point in points.of_a_machine(service.db, machine, ALL) if not point.retired]
    shafts = [ShaftFields.of(drawn.shaft) for drawn in drawn_shafts(row.description, own) if drawn.shaft]
    return _form(request, service, row, shafts, is_new=False, template=None)


def _form(
    request: Request,
    service: Service,
    machine: Machine | None,
    shafts: list[ShaftFields],
    *,
    is_new: bool,
    template: TemplateName | None,
) -> Response:
    return render(
        request,
        "machine_form",
        machine=machine,
        was=machines.values_of(machine) if machine and not is_new else None,
        shafts=shafts,
        blank=ShaftFields(),
        template=template,
        templates=TEMPLATES,
        areas=machines.areas(service.db, ALL, 0).items,
    )


@router.get("/bearings")
def bearings_page(
    request: Request,
    _: Viewer,
    name: Text = "",
    order: Annotated[float, Query(gt=0, le=1000)] | Literal[""] = "",
    offset: Offset = 0,
) -> Response:
    found = matches.search(name, order or None)
    shown = found[offset : offset + PAGE]
    return render(request, "bearings", found=shown, total=len(found), name=name, order=order or None, offset=offset)
