"""Gateways: what people ask about them, and what they ask themselves."""

import asyncio
from contextlib import suppress
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from brinell.messages.topics import Name
from brinell.messages.uplink import DesiredState, Receipt
from brinell_cloud.access import tokens
from brinell_cloud.api import schemas
from brinell_cloud.api.parameters import Admin, Cloud, Gateway, Limit, NameInPath, Offset, Viewer
from brinell_cloud.plant import gateways, ingest, points
from brinell_cloud.service import Service
from brinell_cloud.store.registry import Rollout

router = APIRouter(prefix="/gateways", tags=["gateways"])
_LOOK_SECONDS = 0.1


class Watcher:
    """One look at the registry's revision, ten times a second, wakes all the long polls of this process."""

    def __init__(self) -> None:
        self.changed = asyncio.Event()
        self.is_closing = False

    async def run(self, service: Service) -> None:
        seen = None
        while True:
            with suppress(Exception):  # With the database down there is nothing to announce.
                if (revision := await run_in_threadpool(service.registry.revision)) != seen or self.is_closing:
                    seen, waiting, self.changed = revision, self.changed, asyncio.Event()
                    waiting.set()
            await asyncio.sleep(_LOOK_SECONDS)


class NewGateway(schemas.Body):
    id: Name


@router.get("", response_model=schemas.Page[schemas.Gateway])
def list_gateways(service: Cloud, _: Viewer, limit: Limit = 100, offset: Offset = 0) -> Any:
    return gateways.listed(service, limit, offset)


@router.post("", status_code=201, response_model=schemas.NewGateway)
def add_gateway(body: NewGateway, request: Request, service: Cloud, caller: Admin) -> Any:
    return gateways.add(service, body.id, str(request.base_url), caller.name)


@router.get("/{gateway}", response_model=schemas.Gateway)
def get_gateway(gateway: NameInPath, service: Cloud, _: Viewer) -> Any:
    return gateways.get(service, gateway)


@router.get("/self/desired", response_model=DesiredState, responses={204: {"description": "Nothing has changed."}})
async def get_desired_state(
    request: Request,
    service: Cloud,
    caller: Gateway,
    revision: int = -1,
    wait: Annotated[float, Query(ge=0, le=60)] = 0,
) -> Any:
    """Answers at once if `revision` is not the present one, and otherwise when that changes or `wait` seconds pass."""
    gateway = caller.gateway or ""
    rollout = await _next_rollout(request.app.state.watcher, service, revision, wait)
    own = await run_in_threadpool(points.desired, service.db, gateway) if rollout else {}
    await run_in_threadpool(tokens.confirm, service.db, caller)  # It may have been revoked meanwhile.
    if not rollout:
        return Response(status_code=204)
    return DesiredState(revision=rollout.revision, points=own, models=rollout.for_gateway(gateway))


async def _next_rollout(watcher: Watcher, service: Service, revision: int, wait: float) -> Rollout | None:
    with suppress(TimeoutError):
        async with asyncio.timeout(None) as deadline:
            while not watcher.is_closing:
                changed = watcher.changed
                if (rollout := await run_in_threadpool(service.registry.rollout)).revision != revision:
                    return rollout
                deadline.reschedule(deadline.when() or asyncio.get_running_loop().time() + wait)
                await changed.wait()
    return None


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
