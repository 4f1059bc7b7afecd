"""The gateways."""

from fastapi import APIRouter, Request, Response

from brinell_cloud.api.parameters import Cloud, Viewer
from brinell_cloud.console.rendering import ALL, render
from brinell_cloud.plant import gateways

router = APIRouter()


@router.get("/gateways")
def gateways_page(request: Request, service: Cloud, _: Viewer) -> Response:
    return render(request, "gateways", gateways=gateways.listed(service.db, ALL, 0).items)
