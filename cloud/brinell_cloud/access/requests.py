"""What is asked for a token or an account, through REST or on the command line."""

from pydantic import BaseModel, ConfigDict, Field

from brinell.fields import Name, Text
from brinell_cloud.store.tables import PersonRole, Role


class Someone(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: Text = Field(min_length=1)
    """As the audit trail will show it."""


class Account(Someone):
    role: PersonRole


class TokenRequest(Someone):
    role: Role
    gateway: Name | None = None
