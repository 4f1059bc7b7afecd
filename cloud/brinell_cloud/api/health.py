"""Probes and metrics. They need no token, so they name nothing of the plant."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from sqlalchemy import select

from brinell_cloud.api.parameters import Cloud

router = APIRouter(tags=["health"])


@router.get("/healthz")
async def health() -> dict[str, str]:
    return {"status": "ok"}


@router.get("/readyz")
def readiness(service: Cloud) -> JSONResponse:
    """Ready as long as the database answers: without Redis, the archive serves."""
    with service.db.read() as session:
        session.execute(select(1))
    redis = "not set" if not service.settings.redis_url else "ok" if service.registry.sync() else "down"
    return JSONResponse({"status": "ok", "redis": redis})


@router.get("/metrics", response_class=Response)
def metrics(request: Request) -> Response:
    return Response(generate_latest(request.app.state.metrics), media_type=CONTENT_TYPE_LATEST)
