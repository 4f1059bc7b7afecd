"""What routes ask for: the service, a caller with a role, ids and paging."""

from typing import Annotated, Any

from fastapi import Depends, Path, Query, Request

from brinell.fields import NAME_PATTERN
from brinell_cloud.access.tokens import Caller
from brinell_cloud.errors import ForbiddenError, UnknownTokenError
from brinell_cloud.service import Service
from brinell_cloud.store.tables import Role

_PEOPLE: tuple[Role, ...] = ("viewer", "operator", "admin")


def _role(*roles: Role) -> Any:
    async def require(request: Request) -> Caller:
        if not (caller := request.scope["caller"]):
            raise UnknownTokenError("sign in first")
        if caller.role not in roles:
            raise ForbiddenError(f"this takes the role {' or '.join(roles)}, and the token has {caller.role}")
        return caller

    return Depends(require)


async def _service(request: Request) -> Service:
    return request.app.state.service


Cloud = Annotated[Service, Depends(_service)]
Viewer = Annotated[Caller, _role(*_PEOPLE)]
Operator = Annotated[Caller, _role("operator", "admin")]
Admin = Annotated[Caller, _role("admin")]
Gateway = Annotated[Caller, _role("gateway")]
Anyone = Annotated[Caller, _role(*_PEOPLE, "gateway")]

NameInPath = Annotated[str, Path(pattern=NAME_PATTERN)]
IdInPath = Annotated[str, Path(pattern="^[0-9a-f]{32}$")]
VersionInPath = Annotated[int, Path(ge=1, lt=2**31)]
Limit = Annotated[int, Query(ge=1, le=1000)]
Offset = Annotated[int, Query(ge=0, lt=2**31)]
