"""What every request passes first: who is calling, over what, and with how much. No body is read before that."""

import asyncio
import ipaddress
import time
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from prometheus_client import Histogram
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from brinell.errors import InputError
from brinell.files.contents import MAX_LOADED_BYTES
from brinell.messages.samples import MAX_MESSAGE_BYTES
from brinell_cloud.access.tokens import Caller, identify
from brinell_cloud.errors import ForbiddenError, TooLargeError, UnknownTokenError
from brinell_cloud.service import Service

COOKIE = "brinell_session"
# A page of another site cannot set a header without a preflight, which is never granted.
CSRF_HEADER = "x-brinell-console"
DIAGNOSE = "/api/v1/diagnose"
_PUBLIC = ("/healthz", "/readyz", "/metrics")
_HEADERS = [
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (
        b"content-security-policy",
        b"default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; "
        b"frame-ancestors 'none'; base-uri 'none'; form-action 'self'",
    ),
]


class Memo:
    """Spares a run of diagnoses the same lookups. It lasts a quarter of a second, and any other request empties it."""

    def __init__(self) -> None:
        self._known: dict[tuple[Any, ...], tuple[float, asyncio.Future]] = {}

    async def get(self, lookup: Callable[..., Any], *arguments: Any) -> Any:
        known, key, now = self._known, (lookup, *arguments), time.monotonic()
        if key not in known or now > known[key][0]:  # Requests that come meanwhile wait for the same lookup.
            known[key] = now + 0.25, asyncio.ensure_future(run_in_threadpool(lookup, *arguments))
        try:
            return await asyncio.shield(known[key][1])
        except Exception:
            known.pop(key, None)
            raise

    def forget(self) -> None:
        self._known = {}


class Gate:
    def __init__(self, app: ASGIApp, service: Service, memo: Memo, timings: Histogram) -> None:
        self._app, self._service, self._memo = app, service, memo
        self._timer = lru_cache(1024)(timings.labels)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request, path, began = HTTPConnection(scope), scope["path"], time.perf_counter()

        async def respond(message: Message) -> None:
            if message["type"] == "http.response.start":
                if path != DIAGNOSE:
                    self._memo.forget()
                private = [] if path.startswith("/static/") else [(b"cache-control", b"no-store")]
                message["headers"] = [*message["headers"], *_HEADERS, *private]
                route = getattr(scope.get("route"), "name", "none")
                self._timer(route, message["status"]).observe(time.perf_counter() - began)
            await send(message)

        takes_files = path in (DIAGNOSE, "/api/v1/recordings") or path.endswith("/versions")
        limit = MAX_LOADED_BYTES if takes_files else MAX_MESSAGE_BYTES + 2**20
        try:
            scope["caller"] = await self._identify(request, path)
            if int(request.headers.get("content-length") or 0) > limit:
                raise TooLargeError(_too_large(limit))
        except InputError as error:
            return await error_response(error)(scope, receive, respond)
        return await self._app(scope, _limited(receive, limit), respond)

    async def _identify(self, request: HTTPConnection, path: str) -> Caller | None:
        if path in _PUBLIC or path.startswith("/static/"):
            return None
        client = request.scope.get("client")
        if request.scope["scheme"] != "https" and not (
            self._service.settings.allow_plain_http or (client and _is_loopback(client[0]))
        ):
            raise ForbiddenError(
                "tokens are not accepted over plain HTTP; use HTTPS, or set BRINELL_ALLOW_PLAIN_HTTP=true"
            )
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        if scheme.casefold() != "bearer":
            secret = request.cookies.get(COOKIE, "")
            if secret and request.scope["method"] not in ("GET", "HEAD") and CSRF_HEADER not in request.headers:
                raise ForbiddenError("the request did not come from the console")
        try:
            if not secret:
                raise UnknownTokenError("send a token in the header Authorization: Bearer <token>")
            if path != DIAGNOSE:
                return await run_in_threadpool(identify, self._service.db, secret.strip())
            return await self._memo.get(identify, self._service.db, secret.strip())
        except UnknownTokenError:
            if path.startswith("/api/"):
                raise
            return None  # The console sends the visitor to sign in.


def error_response(error: InputError) -> JSONResponse:
    status = getattr(error, "status", 422)
    detail = str(error).encode(errors="replace").decode()
    return JSONResponse({"detail": detail}, status, {"WWW-Authenticate": "Bearer"} if status == 401 else None)


@lru_cache(1024)
def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.removeprefix("::ffff:")).is_loopback
    except ValueError:
        return False


def _too_large(limit: int) -> str:
    return f"the request is over the limit of {limit >> 20} MB"


def _limited(receive: Receive, limit: int) -> Receive:
    """For a body that does not announce its length."""
    taken = 0

    async def counted() -> Message:
        nonlocal taken
        message = await receive()
        if (taken := taken + len(message.get("body", b""))) > limit:
            raise HTTPException(413, _too_large(limit))
        return message

    return counted
