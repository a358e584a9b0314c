"""Who is calling, and what they may do."""

from typing import Literal

from tocsin.model.base import Input, Model, Name, Timestamp

Role = Literal["admin", "viewer", "emitter"]


class Caller(Model):
    name: str
    tenant: str
    roles: list[Role]
    is_operator: bool = False

    def may(self, role: Role) -> bool:
        return role in self.roles or "admin" in self.roles


class ApiKey(Input):
    read_only = frozenset({"created_at"})

    name: Name
    role: Role


class ApiKeyView(Model):
    name: str
    role: Role
    created_at: Timestamp


class ApiKeyAndSecret(Model):
    """The secret is shown this once."""

    key: ApiKeyView
    secret: str
