"""What routes ask for: the service, a caller with a role, ids and paging."""

from typing import Annotated, Any

from fastapi import Depends, Path, Query, Request

from brinell.fields import NAME_PATTERN
from brinell_cloud.access.tokens import Caller
from brinell_cloud.errors import ForbiddenError, UnknownTokenError
from brinell_cloud.service import Service
from brinell_cloud.store.tables import PERSON_ROLES, Role


def _role(*roles: Role) -> Any:
    async def require(request: Request) -> Caller:
        if not (caller := request.scope["caller"]):
            raise UnknownTokenError("sign in first")
        if caller.role not in roles:
            raise ForbiddenError(f"this takes the role {' or '.join(roles)}, and yours is {caller.role}")
        return caller

    return Depends(require)


async def _service(request: Request) -> Service:
    return request.app.state.service


async def _address(request: Request) -> str:
    return (request.app.state.service.settings.public_url or str(request.base_url)).rstrip("/")


Address = Annotated[str, Depends(_address)]
Cloud = Annotated[Service, Depends(_service)]
Viewer = Annotated[Caller, _role(*PERSON_ROLES)]
Operator = Annotated[Caller, _role("operator", "admin")]
Admin = Annotated[Caller, _role("admin")]
Gateway = Annotated[Caller, _role("gateway")]
Anyone = Annotated[Caller, _role(*PERSON_ROLES, "gateway")]

NameInPath = Annotated[str, Path(pattern=NAME_PATTERN)]
IdInPath = Annotated[str, Path(pattern="^[0-9a-f]{32}$")]
VersionInPath = Annotated[int, Path(ge=1, lt=2**31)]
Limit = Annotated[int, Query(ge=1, le=1000)]
Offset = Annotated[int, Query(ge=0, lt=2**31)]
