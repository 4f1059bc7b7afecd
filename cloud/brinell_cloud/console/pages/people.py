"""Signing in, setting a password, and who has access."""

from fastapi import APIRouter, Request, Response

from brinell.fields import Text
from brinell_cloud.access import people, tokens
from brinell_cloud.access.accounts import LINK_DAYS
from brinell_cloud.api.parameters import Admin, Cloud, Viewer
from brinell_cloud.console.rendering import ALL, render

router = APIRouter()


@router.get("/sign-in")
def sign_in_page(request: Request) -> Response:
    return render(request, "sign_in")


@router.get("/welcome")
def welcome_page(request: Request, name: Text = "") -> Response:
    return render(request, "welcome", name=name)


@router.get("/account")
def account_page(request: Request, service: Cloud, caller: Viewer) -> Response:
    with service.db.read() as session:
        person = people.named(session, caller.name)
    return render(request, "account", has_password=bool(person and person.has_password))


@router.get("/access")
def access_page(request: Request, service: Cloud, _: Admin) -> Response:
    tokens.note_uses(service.db, service.token_uses)
    return render(
        request,
        "access",
        accounts=[person for person in people.listed(service.db, ALL, 0).items if person.role],
        tokens=sorted(tokens.listed(service.db, ALL, 0).items, key=lambda token: bool(token.revoked)),
        link_days=LINK_DAYS,
    )
