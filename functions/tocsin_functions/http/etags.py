"""`ETag`, `If-Match` and `If-None-Match`, which keep two editors from overwriting each other."""

import re
from collections.abc import Collection, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from hashlib import sha256
from typing import Any

from tocsin.model.errors import InvalidError, StaleError
from tocsin.model.json import canonical
from tocsin.model.records import Definition
from tocsin.store.definitions import (
    API_KEYS,
    TARGETS,
    TRIGGERS,
    TYPES,
    WEBHOOKS,
    Table,
    refuse_if_managed,
)
from tocsin.store.definitions.actor import Actor, acting_as, current_actor
from tocsin.store.definitions.audit import shown_spec
from tocsin_functions.http.routes import Call, Route

_TABLES: dict[str, Table[Any]] = {
    "/api/admin/triggers": TRIGGERS,
    "/api/admin/triggers/events/types/custom": TYPES,
    "/api/admin/targets": TARGETS,
    "/api/admin/webhooks": WEBHOOKS,
    "/api/admin/keys": API_KEYS,
}
_OF_ONE_DEFINITION = re.compile(r"(?P<collection>[^<]+)/<[^>]+>(/rollback|/rotate)?")


def is_conditional(route: Route) -> bool:
    return route.method != "GET" and _table_of(route) is not None


def _table_of(route: Route) -> Table[Any] | None:
    match = _OF_ONE_DEFINITION.fullmatch(route.path)
    return _TABLES.get(match["collection"]) if match else None


def _tag(record: Definition | None) -> str:
    """Of what users write, but not of a secret, which a viewer could then guess at in private."""
    written = record and [shown_spec(record), record.updated_at, getattr(record, "version", None)]
    return f'"{sha256(canonical(written).encode()).hexdigest()[:24]}"'


def _is_among(record: Definition | None, header: str) -> bool:
    """A proxy that compresses marks a tag as weak, and a shell eats its quotes."""
    tags = {tag.strip().removeprefix("W/").strip('"') for tag in header.split(",")}
    return _tag(record).strip('"') in tags or ("*" in tags and record is not None)


def _refuse_if_stale(what: str, record: Definition | None, if_match: str) -> None:
    if not _is_among(record, if_match):
        since = "has changed since it was read" if record else "does not exist any more"
        raise StaleError(f"{what} {since}. Read it again, and send its new ETag.")


def only_if_triggers_match(
    call: Call, names: Collection[str], if_match: Mapping[str, str | None]
) -> AbstractContextManager[None]:
    """For a request that names its triggers, and their tags, in its body."""
    if call.headers.keys() & {"if-match", "if-none-match"}:
        raise InvalidError("if_match", "goes in the body here, with a tag for each trigger")

    def check() -> None:
        for name in dict.fromkeys([*names, *if_match]):
            record = TRIGGERS.get(call.tocsin.store, call.tenant, name)
            refuse_if_managed(TRIGGERS, name, record)
            if (tag := if_match.get(name)) is not None:
                _refuse_if_stale(f"The trigger {name}", record, tag)
            elif name in if_match and record:
                raise StaleError(f"The trigger {name} already exists.")

    return acting_as(replace(current_actor(), precondition=check))


class Tagged:
    """One request, and the definition that its path names, if it names one."""

    def __init__(self, call: Call, route: Route) -> None:
        self._call = call
        self._table = _table_of(route)
        self._created_in = _TABLES.get(route.path) if route.method == "POST" else None
        self._name = next(iter(call.path_parameters.values()), "")
        self._is_deleting = route.method == "DELETE"
        self._is_rotating = route.path.endswith("/rotate")
        # Read before the answer is made. A tag that is older than its body costs only a 412.
        self._seen = self._read() if route.method == "GET" else None

    def headers(self, actor: Actor) -> dict[str, str]:
        table = self._table or self._created_in
        saved = actor.saved.get(table.name) if table else None
        has_tag = saved or (self._table and not self._is_deleting)
        return {"ETag": _tag(saved or self._seen)} if has_tag else {}

    def check(self) -> None:
        if self._table is None:
            return
        self._seen, headers = self._read(), self._call.headers
        if not (self._table is WEBHOOKS and self._is_rotating):
            # Before any other check, whose answer could tell something of what a pack hides.
            refuse_if_managed(self._table, self._name, self._seen)
        what = f"The {self._table.kind} {self._name}"
        if "if-match" in headers:
            _refuse_if_stale(what, self._seen, headers["if-match"])
        if "if-none-match" in headers and _is_among(self._seen, headers["if-none-match"]):
            raise StaleError(f"{what} already exists.")

    def _read(self) -> Definition | None:
        call, table = self._call, self._table
        if table is None:
            return None
        holders = call.key_holders if table is API_KEYS else [call.tenant]
        records = (table.get(call.tocsin.store, holder, self._name) for holder in holders)
        return next(filter(None, records), None)
