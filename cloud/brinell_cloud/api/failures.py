"""The answer to a request that failed, be it the caller's doing or the service's."""

import errno
import logging
import sqlite3

from fastapi import Request, Response
from sqlalchemy import exc
from starlette.responses import JSONResponse

from brinell.errors import InputError

# A page of another site cannot set a header without a preflight, which is never granted.
CSRF_HEADER = "x-brinell-console"
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_SQLITE_CANNOT_WRITE = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_SHMSIZE)
# By its code, since importing the driver would slow the start of every command on SQLite.
_POSTGRES_DISK_FULL = "53100"
_DATABASE_DOWN = (exc.OperationalError, exc.InterfaceError, exc.TimeoutError, sqlite3.OperationalError)
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "900"},
    503: {"Retry-After": "2"},
    507: {"Retry-After": "60"},
}
log = logging.getLogger(__name__)


def failure_response(request: Request, error: Exception) -> Response:
    """One sentence: in `detail` for a program, on a page for a person."""
    status, sentence = _explain(error)
    if status >= 500:
        log.error("Answered %d: %s.", status, sentence, exc_info=error if status == 500 else None)
    if is_for_a_program(request):
        return JSONResponse({"detail": sentence}, status, _HEADERS.get(status))
    return request.app.state.error_page(request, status, sentence)


def is_for_a_program(request: Request) -> bool:
    """The console's script is one."""
    return request.url.path.startswith(("/api/", "/readyz")) or CSRF_HEADER in request.headers


def _explain(error: Exception) -> tuple[int, str]:
    if isinstance(error, InputError):
        return getattr(error, "status", 422), str(error).encode(errors="replace").decode()
    if _is_disk_full(getattr(error, "orig", error)):
        return 507, "the service's disk is full or cannot be written; free some space there, then try again"
    if isinstance(error, _DATABASE_DOWN):
        return 503, "the database is not available; try again"
    return 500, "the service failed; its log has the cause"


def _is_disk_full(error: object) -> bool:
    return (
        getattr(error, "errno", None) in _NO_ROOM
        or getattr(error, "sqlite_errorcode", None) in _SQLITE_CANNOT_WRITE
        or getattr(error, "sqlstate", None) == _POSTGRES_DISK_FULL
    )
