"""The web application: the API, the console, and what runs beside them."""

import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from anyio import CapacityLimiter
from fastapi import FastAPI, Request, Response
from fastapi.exception_handlers import http_exception_handler
from fastapi.exceptions import RequestValidationError
from prometheus_client import CollectorRegistry, Histogram, ProcessCollector
from starlette.exceptions import HTTPException

from brinell import extras
from brinell.diagnosis.warmup import warm_up
from brinell.errors import InputError, explain_all
from brinell_cloud.api import (
    access,
    alarms,
    commissioning,
    diagnose,
    gateways,
    health,
    machines,
    models,
    points,
    recordings,
    report,
    sessions,
)
from brinell_cloud.api.failures import failure_response, is_for_a_program
from brinell_cloud.api.gate import Gate
from brinell_cloud.api.watcher import Watcher
from brinell_cloud.console import assets, pages
from brinell_cloud.console.rendering import error_page
from brinell_cloud.errors import NotFoundError
from brinell_cloud.housekeeping import start_housekeeping
from brinell_cloud.plant.notifications import check_targets
from brinell_cloud.service import Service

# Recordings in analysis at once. It bounds memory, and leaves threads for gateways and the console.
_ANALYSES = 2
_NO_SUCH_PAGE = "there is no page at this address"


def create_app(service: Service) -> FastAPI:
    check_targets(service.settings)
    # The interactive docs load scripts from the internet, so only /openapi.json is served.
    app = FastAPI(title="Brinell", version=extras.version(), docs_url=None, redoc_url=None, lifespan=_lifespan)
    app.state.service, app.state.metrics = service, CollectorRegistry()
    app.state.error_page = error_page
    ProcessCollector(registry=app.state.metrics)
    timings = Histogram("brinell_request_seconds", "Time to answer", ["route", "status"], registry=app.state.metrics)
    app.add_middleware(Gate, service=service, timings=timings)
    for module in (
        diagnose,
        gateways,
        commissioning,
        machines,
        points,
        alarms,
        recordings,
        models,
        report,
        access,
        sessions,
    ):
        app.include_router(module.router, prefix="/api/v1")
    app.include_router(health.router)
    for router in (assets.router, *pages.ROUTERS):
        app.include_router(router, include_in_schema=False)
    app.add_exception_handler(RequestValidationError, _invalid)
    app.add_exception_handler(HTTPException, _unrouted)
    describe = app.openapi
    app.openapi = lambda: _with_security(describe())  # type: ignore[method-assign]
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    service, stopping = app.state.service, threading.Event()
    warm_up(every_method=True)
    service.registry.sync()
    app.state.analyses, app.state.watcher = CapacityLimiter(_ANALYSES), Watcher(service)
    watching = threading.Thread(target=app.state.watcher.run, args=(stopping,), name="watcher", daemon=True)
    watching.start()
    threads = [watching, *start_housekeeping(service, stopping)]
    yield
    stopping.set()
    for thread in threads:
        thread.join(2)


async def _invalid(request: Request, error: Any) -> Response:
    if not is_for_a_program(request) and error.errors()[0]["loc"][0] == "path":
        return failure_response(request, NotFoundError(_NO_SUCH_PAGE))
    return failure_response(request, InputError(explain_all(error.errors())))


async def _unrouted(request: Request, error: Any) -> Response:
    if is_for_a_program(request):
        return await http_exception_handler(request, error)
    return error_page(request, error.status_code, _NO_SUCH_PAGE)


def _with_security(schema: dict[str, Any]) -> dict[str, Any]:
    """The gate checks tokens, out of FastAPI's sight; and every error is one sentence in `detail`."""
    schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    schema["components"]["schemas"]["HTTPValidationError"] = {
        "type": "object",
        "properties": {"detail": {"type": "string"}},
    }
    return schema | {"security": [{"token": []}]}
