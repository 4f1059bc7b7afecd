"""Training jobs, model versions and their rollout."""

from typing import Annotated, Any

from fastapi import APIRouter, Request, Response
from pydantic import Field
from starlette.concurrency import run_in_threadpool

from brinell_cloud.api import schemas
from brinell_cloud.api.parameters import (
    Anyone,
    Cloud,
    IdInPath,
    Limit,
    NameInPath,
    Offset,
    Operator,
    VersionInPath,
    Viewer,
)
from brinell_cloud.jobs import records
from brinell_cloud.jobs.comparison import compare_upload
from brinell_cloud.models import coverage, versions
from brinell_cloud.store.documents import JobRequest

router = APIRouter(tags=["models"])
_Number = Annotated[int, Field(ge=1, lt=2**31)]
_BUNDLE = {
    "requestBody": {
        "required": True,
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}


class VersionChoice(schemas.Body):
    version: _Number


class WayBack(schemas.Body):
    version: _Number | None = None
    """The one to go back to. With it, a second request changes nothing."""


@router.post("/training-jobs", status_code=202, response_model=schemas.Job)
def start_job(service: Cloud, caller: Operator, body: JobRequest | None = None) -> Any:
    return records.start(service.db, body or JobRequest(), caller.name)


@router.get("/training-jobs", response_model=schemas.Page[schemas.Job])
def list_jobs(service: Cloud, _: Viewer, limit: Limit = 100, offset: Offset = 0) -> Any:
    return records.listed(service.db, limit, offset)


@router.get("/training-jobs/{job}", response_model=schemas.JobInFull)
def get_job(job: IdInPath, service: Cloud, _: Viewer) -> Any:
    return records.get(service.db, job)


@router.post("/training-jobs/{job}/cancel", response_model=schemas.Job)
def cancel_job(job: IdInPath, service: Cloud, caller: Operator) -> Any:
    return records.cancel(service.db, job, caller.name)


@router.get("/models", response_model=schemas.Page[versions.ModelState])
def list_models(service: Cloud, _: Viewer, limit: Limit = 100, offset: Offset = 0) -> Any:
    return versions.listed(service.db, limit, offset)


@router.get("/models/{model}", response_model=versions.ModelState)
def get_model(model: NameInPath, service: Cloud, _: Viewer) -> Any:
    return versions.describe(service.db, model)


@router.get("/models/{model}/versions", response_model=schemas.Page[schemas.Version])
def list_versions(model: NameInPath, service: Cloud, _: Viewer, limit: Limit = 100, offset: Offset = 0) -> Any:
    return versions.history(service.db, model, limit, offset)


@router.post("/models/{model}/versions", status_code=201, response_model=schemas.VersionInFull, openapi_extra=_BUNDLE)
async def upload_version(model: NameInPath, request: Request, service: Cloud, caller: Operator) -> Any:
    """Add a bundle from `brinell train`. It becomes active only if it is the model's first."""
    version = await run_in_threadpool(versions.upload, service, model, await request.body(), caller.name)
    await run_in_threadpool(compare_upload, service, model, version)
    return await run_in_threadpool(versions.get, service.db, model, version)


@router.get("/models/{model}/versions/{version}", response_model=schemas.VersionInFull)
def get_version(model: NameInPath, version: VersionInPath, service: Cloud, _: Viewer) -> Any:
    return versions.get(service.db, model, version)


@router.get("/models/{model}/versions/{version}/points")
def list_fits(model: NameInPath, version: VersionInPath, service: Cloud, _: Viewer) -> list[coverage.PointFit]:
    """Whether the version fits each point, going by its newest waveform."""
    return coverage.point_fits(service.db, model, versions.get(service.db, model, version))


@router.get("/models/{model}/versions/{version}/bundle", response_class=Response)
def get_bundle(model: NameInPath, version: VersionInPath, service: Cloud, _: Anyone) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{model}-{version}.brinell"'}
    return Response(service.registry.bundle(model, version), 200, headers, "application/octet-stream")


@router.post("/models/{model}/activate", response_model=versions.ModelState)
def activate_version(model: NameInPath, body: VersionChoice, service: Cloud, caller: Operator) -> Any:
    return versions.activate(service, model, body.version, caller.name)


@router.post("/models/{model}/rollback", response_model=versions.ModelState)
def roll_back(model: NameInPath, service: Cloud, caller: Operator, body: WayBack | None = None) -> Any:
    return versions.roll_back(service, model, body.version if body else None, caller.name)


@router.post("/models/{model}/switch-off", response_model=versions.ModelState)
def switch_off(model: NameInPath, service: Cloud, caller: Operator) -> Any:
    """Take the model off every gateway. Activating a version brings it back."""
    return versions.switch_off(service, model, caller.name)


@router.put("/models/{model}/pins/{gateway}", response_model=versions.ModelState)
def pin_version(model: NameInPath, gateway: NameInPath, body: VersionChoice, service: Cloud, caller: Operator) -> Any:
    return versions.pin(service, model, gateway, body.version, caller.name)


@router.delete("/models/{model}/pins/{gateway}", response_model=versions.ModelState)
def unpin_version(model: NameInPath, gateway: NameInPath, service: Cloud, caller: Operator) -> Any:
    return versions.pin(service, model, gateway, None, caller.name)
