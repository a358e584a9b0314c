"""What PUT and PATCH mean, for every kind of definition."""

from dataclasses import dataclass
from typing import TypeVar

from tocsin.model.base import Input
from tocsin.model.errors import InvalidError
from tocsin.model.json import JsonObject
from tocsin.model.records import Definition

Spec = TypeVar("Spec", bound=Input)

_PAUSES = ("is_active", "is_paused")
"""Someone sets these by hand, so only a request that states them changes them."""


@dataclass(frozen=True)
class Edit:
    sent: JsonObject
    replace: bool = False
    dry_run: bool = False
    drop_pending: bool = False

    def apply(
        self, kind: type[Spec], name_field: str, name: str, before: Definition | None
    ) -> Spec:
        return kind.parse(self.fields(name_field, name, before))

    def fields(self, name_field: str, name: str, before: Definition | None) -> JsonObject:
        if self.sent.get(name_field) not in (None, name):
            raise InvalidError(name_field, f"must be {name}: it cannot be changed")
        old = before.spec if before else {}
        pauses = {key: old[key] for key in _PAUSES if key in old and self.sent.get(key) is None}
        return ({} if self.replace else old) | self.sent | pauses | {name_field: name}
