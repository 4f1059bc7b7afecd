"""Gateways: what people ask about them, and what they ask themselves."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic_core import to_json
from starlette.concurrency import run_in_threadpool

from brinell.fields import Name
from brinell.messages.desired import PROTOCOL, DesiredState
from brinell.messages.protocol1 import desired1
from brinell.messages.uplink import Receipt
from brinell_cloud.access import tokens
from brinell_cloud.api import schemas
from brinell_cloud.api.parameters import Address, Admin, Cloud, Gateway, Limit, NameInPath, Offset, Viewer
from brinell_cloud.plant import gateways, ingest, retirement
from brinell_cloud.plant.desired import desired_state, note_following
from brinell_cloud.service import Service

router = APIRouter(prefix="/gateways", tags=["gateways"])


class NewGateway(schemas.Body):
    id: Name


@router.get("", response_model=schemas.Page[schemas.Gateway])
def list_gateways(service: Cloud, _: Viewer, retired: bool = False, limit: Limit = 100, offset: Offset = 0) -> Any:
    return gateways.listed(service.db, limit, offset, retired=retired)


@router.post("", status_code=201, response_model=schemas.NewGateway)
def add_gateway(body: NewGateway, service: Cloud, caller: Admin, address: Address) -> Any:
    return gateways.add(service, body.id, address, caller.name)


@router.post("/{gateway}/replace", status_code=201, response_model=schemas.NewGateway)
def replace_gateway(gateway: NameInPath, body: NewGateway, service: Cloud, caller: Admin, address: Address) -> Any:
    """Retire it, and hand its points and its pins to the gateway `id`, which is added if it is new."""
    return retirement.replace_gateway(service, gateway, body.id, address, caller.name)


@router.get("/{gateway}", response_model=schemas.Gateway)
def get_gateway(gateway: NameInPath, service: Cloud, _: Viewer) -> Any:
    return gateways.get(service.db, gateway)


@router.delete("/{gateway}", status_code=204)
def retire_gateway(gateway: NameInPath, service: Cloud, caller: Admin) -> None:
    """Its tokens end, and its points go to the first gateway that hears them."""
    retirement.retire_gateway(service, gateway, caller.name)


@router.get("/self/desired", response_model=DesiredState, responses={204: {"description": "Nothing has changed."}})
async def get_desired_state(
    request: Request,
    service: Cloud,
    caller: Gateway,
    protocol: int = 1,
    revision: int = -1,
    wait: Annotated[float, Query(ge=0, le=60)] = 0,
) -> Response:
    """Answers at once if `revision` is not the present one, and otherwise when that changes or `wait` seconds pass."""
    gateway = caller.gateway or ""
    await run_in_threadpool(note_following, service, gateway, revision)
    has_changed = await request.app.state.watcher.await_change(gateway, revision, wait)
    content = await run_in_threadpool(_desired_json, service, gateway, protocol) if has_changed else None
    await run_in_threadpool(tokens.confirm, service.db, caller)  # It may have been revoked meanwhile.
    return Response(content, media_type="application/json") if content else Response(status_code=204)


def _desired_json(service: Service, gateway: str, protocol: int) -> bytes:
    desired = desired_state(service, gateway, protocol)
    return to_json(desired if protocol >= PROTOCOL else desired1(desired))


@router.post(
    "/self/events", openapi_extra={"requestBody": {"content": {"application/json": {"schema": {"type": "object"}}}}}
)
async def send_events(request: Request, service: Cloud, caller: Gateway) -> Receipt:
    """A gateway's status, readings and alarm events."""
    return await run_in_threadpool(ingest.take_batch, service, caller.gateway or "", await request.body())


@router.post("/self/waveforms")
async def send_waveform(request: Request, service: Cloud, caller: Gateway) -> Receipt:
    """One line of JSON, then a binary frame."""
    return await run_in_threadpool(ingest.take_waveform, service, caller.gateway or "", await request.body())
