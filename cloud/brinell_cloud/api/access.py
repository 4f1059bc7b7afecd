"""People, tokens, the console's session, and the audit trail."""

from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import Field

from brinell.fields import Name, Text
from brinell_cloud.access import audit, people, tokens
from brinell_cloud.api import schemas
from brinell_cloud.api.gate import COOKIE
from brinell_cloud.api.parameters import Admin, Cloud, IdInPath, Limit, Offset, Viewer
from brinell_cloud.store.tables import Role

router = APIRouter(tags=["access"])


class TokenRequest(schemas.Body):
    name: Text = Field(min_length=1)
    """Whose it is, as the audit trail will show it."""
    role: Role
    gateway: Name | None = None


@router.get("/tokens", response_model=schemas.Page[schemas.Token])
def list_tokens(service: Cloud, _: Admin, limit: Limit = 100, offset: Offset = 0) -> Any:
    return tokens.listed(service.db, limit, offset)


@router.post("/tokens", status_code=201, response_model=schemas.NewToken)
def issue_token(body: TokenRequest, service: Cloud, caller: Admin) -> Any:
    issued = tokens.issue(service.db, body.name, body.role, body.gateway, caller.name)
    return schemas.NewToken.read(issued.token, token=issued.secret)


@router.delete("/tokens/{token}", status_code=204)
def revoke_token(token: IdInPath, service: Cloud, caller: Admin) -> None:
    tokens.revoke(service.db, token, caller.name)


@router.get("/people", response_model=schemas.Page[schemas.Person])
def list_people(service: Cloud, _: Viewer, limit: Limit = 100, offset: Offset = 0) -> Any:
    return people.listed(service.db, limit, offset)


@router.get("/audit", response_model=schemas.Page[schemas.AuditEntry])
def list_audit(service: Cloud, _: Viewer, limit: Limit = 100, offset: Offset = 0) -> Any:
    return audit.trail(service.db, limit, offset)


@router.post("/session", status_code=204)
def sign_in(request: Request, response: Response, service: Cloud, caller: Viewer) -> None:
    """Trade a token for the console's cookie."""
    secret = tokens.open_session(service.db, caller)
    response.set_cookie(
        COOKIE, secret, tokens.SESSION_SECONDS, httponly=True, samesite="lax", secure=request.url.scheme == "https"
    )


@router.delete("/session", status_code=204)
def sign_out(request: Request, response: Response, service: Cloud, _: Viewer) -> None:
    tokens.close_session(service.db, request.cookies.get(COOKIE, ""))
    response.delete_cookie(COOKIE)
