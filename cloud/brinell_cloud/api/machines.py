"""Machines and areas."""

from typing import Any

from fastapi import APIRouter

from brinell.fields import Text
from brinell_cloud.api import schemas
from brinell_cloud.api.parameters import Cloud, IdInPath, Limit, Offset, Operator, Viewer
from brinell_cloud.plant import machines, retirement

router = APIRouter(tags=["machines"])


@router.get("/areas", response_model=schemas.Page[schemas.Area])
def list_areas(service: Cloud, _: Viewer, limit: Limit = 100, offset: Offset = 0) -> Any:
    return machines.areas(service.db, limit, offset)


@router.get("/machines", response_model=schemas.Page[schemas.Machine])
def list_machines(
    service: Cloud,
    _: Viewer,
    area: Text | None = None,
    search: Text | None = None,
    retired: bool = False,
    limit: Limit = 100,
    offset: Offset = 0,
) -> Any:
    return machines.listed(service.db, limit, offset, area=area, search=search, retired=retired)


@router.post("/machines", status_code=201, response_model=schemas.Machine)
def create_machine(body: machines.NewMachine, service: Cloud, caller: Operator) -> Any:
    return machines.create(service.db, body, caller.name)


@router.get("/machines/{machine}", response_model=schemas.Machine)
def get_machine(machine: IdInPath, service: Cloud, _: Viewer) -> Any:
    return machines.get(service.db, machine)


@router.patch("/machines/{machine}", response_model=schemas.Machine)
def change_machine(machine: IdInPath, body: machines.MachineChanges, service: Cloud, caller: Operator) -> Any:
    return machines.change(service.db, machine, body, caller.name)


@router.delete("/machines/{machine}", status_code=204)
def retire_machine(machine: IdInPath, service: Cloud, caller: Operator) -> None:
    """With its points. Their history is kept."""
    retirement.retire_machine(service.db, machine, caller.name)
