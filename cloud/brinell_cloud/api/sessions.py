"""Signing in and out of the console, and setting a password."""

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from brinell.fields import Text
from brinell_cloud.access import accounts, tokens
from brinell_cloud.access.passwords import NewPassword, Password
from brinell_cloud.api import schemas
from brinell_cloud.api.gate import COOKIE
from brinell_cloud.api.parameters import Cloud, Viewer
from brinell_cloud.service import Service
from brinell_cloud.store import site
from brinell_cloud.store.tables import Role

router = APIRouter(prefix="/session", tags=["access"])
_NEEDS_NO_TOKEN: dict[str, list[object]] = {"security": []}


class Credentials(schemas.Body):
    name: Text
    password: Password


class Acceptance(schemas.Body):
    link: str = Field(max_length=200)
    """What follows the # in the link."""
    password: NewPassword
    name: Text | None = None
    """For the first admin."""


class PasswordChange(schemas.Body):
    old: Password
    new: NewPassword


class Identity(BaseModel):
    name: str
    role: Role


@router.get("")
def get_session(caller: Viewer) -> Identity:
    return Identity(name=caller.name, role=caller.role)


@router.post("", status_code=204)
def sign_in(request: Request, response: Response, service: Cloud, caller: Viewer) -> None:
    """Trade a token for the console's cookie."""
    _give_cookie(request, response, service, tokens.open_session(service.db, caller))


@router.post("/password", status_code=204, openapi_extra=_NEEDS_NO_TOKEN)
def sign_in_with_password(body: Credentials, request: Request, response: Response, service: Cloud) -> None:
    _give_cookie(request, response, service, accounts.sign_in(service.db, body.name, body.password, _peer(request)))


@router.put("/password", status_code=204)
def change_password(body: PasswordChange, request: Request, response: Response, service: Cloud, caller: Viewer) -> None:
    """It signs you out everywhere else."""
    issued = accounts.change_password(service.db, caller.name, body.old, body.new, _peer(request))
    _give_cookie(request, response, service, issued)


@router.post("/link", status_code=204, openapi_extra=_NEEDS_NO_TOKEN)
def accept_link(body: Acceptance, request: Request, response: Response, service: Cloud) -> None:
    """Set a password by an invitation or a reset link, and sign in."""
    _give_cookie(request, response, service, accounts.accept(service.db, body.link, body.name, body.password))


@router.delete("", status_code=204, openapi_extra=_NEEDS_NO_TOKEN)
def sign_out(request: Request, response: Response, service: Cloud) -> None:
    """It also succeeds for a session that has ended."""
    if secret := request.cookies.get(COOKIE):
        tokens.close_session(service.db, secret)
    response.delete_cookie(COOKIE)


def _peer(request: Request) -> str:
    return request.client.host if request.client else ""


def _give_cookie(request: Request, response: Response, service: Service, issued: tokens.Issued) -> None:
    is_secure = request.url.scheme == "https"
    response.set_cookie(COOKIE, issued.secret, tokens.SESSION_SECONDS, httponly=True, samesite="lax", secure=is_secure)
    if issued.token.role == "admin":
        site.note_address(service.db, str(request.base_url), is_guess=False)
