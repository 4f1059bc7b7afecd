"""People, tokens, and the audit trail."""

from typing import Annotated, Any

from fastapi import APIRouter, Query

from brinell.fields import Text
from brinell_cloud.access import accounts, audit, people, tokens
from brinell_cloud.access.requests import Account, Someone, TokenRequest
from brinell_cloud.api import schemas
from brinell_cloud.api.parameters import Address, Admin, Cloud, IdInPath, Limit, Offset, Viewer
from brinell_cloud.plant import gateways

router = APIRouter(tags=["access"])


@router.get("/tokens", response_model=schemas.Page[schemas.Token])
def list_tokens(service: Cloud, _: Admin, limit: Limit = 100, offset: Offset = 0) -> Any:
    tokens.note_uses(service.db, service.token_uses)
    return tokens.listed(service.db, limit, offset)


@router.post("/tokens", status_code=201, response_model=schemas.NewToken)
def issue_token(body: TokenRequest, service: Cloud, caller: Admin, address: Address) -> Any:
    issued = tokens.issue(service.db, body.name, body.role, body.gateway, caller.name)
    config = gateways.config(body.gateway, issued.secret, address) if body.gateway else None
    return schemas.NewToken.read(issued.token, token=issued.secret, config=config)


@router.delete("/tokens/{token}", status_code=204)
def revoke_token(token: IdInPath, service: Cloud, caller: Admin) -> None:
    """Not the last admin's."""
    tokens.revoke(service.db, token, caller.name)


@router.get("/people", response_model=schemas.Page[schemas.Person])
def list_people(service: Cloud, _: Viewer, limit: Limit = 100, offset: Offset = 0) -> Any:
    return people.listed(service.db, limit, offset)


@router.post("/people", status_code=201)
def invite_person(body: Account, service: Cloud, caller: Admin, address: Address) -> schemas.Link:
    """Hand them the link, by which they set their password."""
    link = accounts.invite(service.db, body.name, body.role, caller.name)
    return schemas.Link(name=link.name, link=link.at(address))


@router.post("/people/reset", status_code=201)
def reset_password(body: Someone, service: Cloud, caller: Admin, address: Address) -> schemas.Link:
    link = accounts.reset(service.db, body.name, caller.name)
    return schemas.Link(name=link.name, link=link.at(address))


@router.patch("/people", response_model=schemas.Person)
def change_role(body: Account, service: Cloud, caller: Admin) -> Any:
    return accounts.change_role(service.db, body.name, body.role, caller.name)


@router.delete("/people", status_code=204)
def remove_access(name: Annotated[Text, Query()], service: Cloud, caller: Admin) -> None:
    """Their password, sessions and tokens end. What they did keeps their name."""
    accounts.remove(service.db, name, caller.name)


@router.get("/audit", response_model=schemas.Page[schemas.AuditEntry])
def list_audit(
    service: Cloud,
    _: Viewer,
    actor: Text | None = None,
    topic: Text | None = None,
    limit: Limit = 100,
    offset: Offset = 0,
) -> Any:
    """A `topic` is what an action's name starts with, such as `alarm`."""
    return audit.trail(service.db, limit, offset, actor=actor, topic=topic)
