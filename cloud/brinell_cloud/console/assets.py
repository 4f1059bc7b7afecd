"""The console's scripts, styles and icon."""

import gzip
from functools import cache
from importlib.resources import files
from mimetypes import guess_type

from fastapi import APIRouter, Request, Response

from brinell.report.pages import ASSETS
from brinell_cloud.errors import NotFoundError

router = APIRouter()
_STATIC = ASSETS | {asset.name: asset for asset in (files("brinell_cloud.console") / "static").iterdir()}


@router.get("/static/{name}")
def static(name: str, request: Request) -> Response:
    if name not in _STATIC:
        raise NotFoundError("there is no such file")
    headers = {"Cache-Control": "max-age=86400", "Vary": "Accept-Encoding"}
    if "gzip" not in request.headers.get("accept-encoding", ""):
        return Response(_STATIC[name].read_bytes(), 200, headers, guess_type(name)[0])
    return Response(_packed(name), 200, headers | {"Content-Encoding": "gzip"}, guess_type(name)[0])


@cache
def _packed(name: str) -> bytes:
    return gzip.compress(_STATIC[name].read_bytes(), 4)
