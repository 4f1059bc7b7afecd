"""What every request passes first: who is calling, over what, and with how much. No body is read before that.

Whatever then goes wrong is answered here too.
"""

import time

from prometheus_client import Histogram
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from brinell.files.contents import MAX_LOADED_BYTES
from brinell.messages.samples import MAX_MESSAGE_BYTES, MAX_WAVEFORM_BYTES
from brinell_cloud.access.tokens import Caller, identify
from brinell_cloud.api.failures import CSRF_HEADER, failure_response
from brinell_cloud.errors import ForbiddenError, TooLargeError, UnknownTokenError
from brinell_cloud.service import Service
from brinell_cloud.settings import is_loopback

COOKIE = "brinell_session"
_PUBLIC = ("/healthz", "/readyz", "/metrics")
_NEED_NO_TOKEN = {("POST", "/api/v1/session/password"), ("POST", "/api/v1/session/link"), ("DELETE", "/api/v1/session")}
_TAKE_RECORDINGS = ("/api/v1/diagnose", "/api/v1/recordings", "/diagnose")
_HEADERS = [
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (
        b"content-security-policy",
        b"default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; "
        b"frame-ancestors 'none'; base-uri 'none'; form-action 'self'",
    ),
]


class Gate:
    def __init__(self, app: ASGIApp, service: Service, timings: Histogram) -> None:
        self._app, self._service, self._timings = app, service, timings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        request, path, began, has_answered = Request(scope), scope["path"], time.perf_counter(), False

        async def respond(message: Message) -> None:
            nonlocal has_answered
            if message["type"] == "http.response.start":
                has_answered = True
                private = [] if path.startswith("/static/") else [(b"cache-control", b"no-store")]
                message["headers"] = [*message["headers"], *_HEADERS, *private]
                route = getattr(scope.get("route"), "name", "none")
                self._timings.labels(route, message["status"]).observe(time.perf_counter() - began)
            await send(message)

        scope["caller"], limit = None, _body_limit(path)
        try:
            scope["caller"] = await self._identify(request, path)
            if int(request.headers.get("content-length") or 0) > limit:
                raise TooLargeError(_too_large(limit))
            await self._app(scope, _limited(receive, limit), respond)
        except ClientDisconnect:
            return
        except Exception as error:
            if has_answered:
                raise
            await failure_response(request, error)(scope, receive, respond)

    async def _identify(self, request: Request, path: str) -> Caller | None:
        if path in _PUBLIC or path.startswith("/static/"):
            return None
        client = request.scope.get("client")
        if request.scope["scheme"] != "https" and not (
            self._service.settings.allow_plain_http or (client and is_loopback(client[0]))
        ):
            raise ForbiddenError(
                "passwords and tokens are not accepted over plain HTTP; use HTTPS, or set BRINELL_ALLOW_PLAIN_HTTP=true"
            )
        is_open = (request.method, path) in _NEED_NO_TOKEN
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        if scheme.casefold() != "bearer":
            secret = request.cookies.get(COOKIE, "")
            if secret and request.scope["method"] not in ("GET", "HEAD") and CSRF_HEADER not in request.headers:
                raise ForbiddenError("the request did not come from the console")
        try:
            if not secret:
                raise UnknownTokenError("send a token in the header Authorization: Bearer <token>")
            caller = await run_in_threadpool(identify, self._service.db, secret.strip())
        except UnknownTokenError:
            if path.startswith("/api/") and not is_open:
                raise
            return None  # The console sends the visitor to sign in.
        self._service.token_uses[caller.parent or caller.token] = time.time()
        return caller


def _body_limit(path: str) -> int:
    if path in _TAKE_RECORDINGS or path.endswith("/versions"):
        return MAX_LOADED_BYTES
    return MAX_WAVEFORM_BYTES if path == "/api/v1/gateways/self/waveforms" else MAX_MESSAGE_BYTES + 2**20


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
