"""The things that a tenant defines. Each is sent in the API's own fields."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import ClassVar, Generic, TypeVar
from uuid import uuid4

import httpx

from tocsin.client.connection import Connection, Query, header_value, read, segment
from tocsin.client.paging import whole_list
from tocsin.model.access import ApiKeyAndSecret, ApiKeyView, KeyRole
from tocsin.model.audit import TriggerVersion
from tocsin.model.base import Model, Page
from tocsin.model.catalog import CatalogEntry
from tocsin.model.firing import Firing
from tocsin.model.json import JsonObject
from tocsin.model.pending import Deadline
from tocsin.model.replay import Backfill, BackfillResult, DryRun
from tocsin.model.stats import By, Stats
from tocsin.model.target import TargetTrialResult, TargetView
from tocsin.model.tenants import Reencrypted
from tocsin.model.trigger import SavedTriggers, TriggerView
from tocsin.model.webhook import WebhookAndSecret, WebhookView

View = TypeVar("View", bound=Model)


@dataclass(frozen=True)
class Tagged(Generic[View]):
    """Pass `etag` as `if_match`, and a change raises `StaleError` if another came between."""

    view: View
    etag: str | None


class _Warnings(Model):
    warnings: list[str]


class Collection(Generic[View]):
    path: ClassVar[str]
    page: type[Page[View]]

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def all(self, **filters: str | bool | None) -> list[View]:
        return whole_list(self._connection, self.path, self.page, filters)

    def _path_of(self, name: str, action: str = "") -> str:
        return f"{self.path}/{segment(name)}{action}"


class Definitions(Collection[View]):
    view: type[View]

    def get(self, name: str) -> View:
        return self.get_tagged(name).view

    def get_tagged(self, name: str) -> Tagged[View]:
        response = self._connection.send("GET", self._path_of(name))
        return Tagged(self._read(response), response.headers.get("ETag"))

    def check(self, name: str, fields: JsonObject, **assumed: str | bool | None) -> View:
        """Answer or refuse as `replace` would, and store nothing."""
        return self._put(name, fields, {"replace": True, "dry_run": True, **assumed}, {})

    def replace(
        self,
        name: str,
        fields: JsonObject,
        *,
        if_match: str | None = None,
        only_new: bool = False,
        drop_pending: bool = False,
    ) -> View:
        """Create it, or make it exactly this."""
        headers = {"If-None-Match": "*"} if only_new else _unless_changed(if_match)
        return self._put(name, fields, _flags(replace=True, drop_pending=drop_pending), headers)

    def update(
        self,
        name: str,
        changes: JsonObject,
        *,
        if_match: str | None = None,
        dry_run: bool = False,
        drop_pending: bool = False,
    ) -> View:
        """Change only these fields. `None` clears one."""
        query = _flags(dry_run=dry_run, drop_pending=drop_pending)
        return self._put(name, changes, query, _unless_changed(if_match))

    def delete(self, name: str, *, if_match: str | None = None, drop_pending: bool = False) -> None:
        """A webhook or a target that pending work needs is deleted only with `drop_pending`."""
        query, headers = _flags(drop_pending=drop_pending), _unless_changed(if_match)
        self._connection.send("DELETE", self._path_of(name), query=query, headers=headers)

    def _put(self, name: str, fields: JsonObject, query: Query, headers: dict[str, str]) -> View:
        response = self._connection.send(
            "PUT", self._path_of(name), fields, query=query, headers=headers, repeatable=True
        )
        return self._read(response)

    def _read(self, response: httpx.Response) -> View:
        # A view refuses unknown fields, as its input does, but a newer server may add some.
        return read(response, self.view, extra="ignore")


class Triggers(Definitions[TriggerView]):
    path = "/api/admin/triggers"
    view = TriggerView
    page = Page[TriggerView]

    def change_together(
        self,
        triggers: Mapping[str, JsonObject | None],
        *,
        if_match: Mapping[str, str | None] | None = None,
        dry_run: bool = False,
        drop_pending: bool = False,
    ) -> SavedTriggers:
        """Make each exactly this, or delete it if it is `None`, in one step."""
        body = {"triggers": dict(triggers), "if_match": dict(if_match or {})}
        query = _flags(dry_run=dry_run, drop_pending=drop_pending)
        response = self._connection.send("PATCH", self.path, body, query=query, repeatable=True)
        return read(response, SavedTriggers, extra="ignore")

    def test(
        self, name: str, event: JsonObject | None = None, *, draft: JsonObject | None = None
    ) -> DryRun:
        """`draft` is tried in place of the saved trigger."""
        path, body = self._path_of(name, "/test"), _given(event=event, trigger=draft)
        return read(self._connection.send("POST", path, body, repeatable=True), DryRun)

    def run(
        self, name: str, event: JsonObject | None = None, *, idempotency_key: str | None = None
    ) -> Firing:
        path = self._path_of(name, "/run")
        return read(self._connection.start(path, {"event": event}, idempotency_key), Firing)

    def check_delete(self, name: str) -> list[str]:
        """What deleting it would drop, in sentences."""
        path, query = self._path_of(name), {"dry_run": True}
        response = self._connection.send("DELETE", path, query=query, repeatable=True)
        return read(response, _Warnings).warnings

    def versions(self, name: str) -> list[TriggerVersion]:
        """Newest first. The trigger may have been deleted."""
        path = self._path_of(name, "/versions")
        return whole_list(self._connection, path, Page[TriggerVersion], {})

    def rollback(
        self,
        name: str,
        version: int,
        *,
        if_match: str | None = None,
        dry_run: bool = False,
        drop_pending: bool = False,
    ) -> TriggerView:
        response = self._connection.send(
            "POST",
            self._path_of(name, "/rollback"),
            {"version": version},
            query=_flags(dry_run=dry_run, drop_pending=drop_pending),
            headers=_unless_changed(if_match),
            repeatable=True,
        )
        return self._read(response)

    def backfill(self, name: str, request: Backfill) -> BackfillResult:
        """One page. Ask again with `next_cursor` for the next."""
        path, body = self._path_of(name, "/backfill"), request.model_dump(mode="json")
        headers = {"Idempotency-Key": str(uuid4())}
        response = self._connection.send("POST", path, body, headers=headers, repeatable=True)
        return read(response, BackfillResult)

    def deadlines(self, name: str) -> list[Deadline]:
        return whole_list(self._connection, self._path_of(name, "/deadlines"), Page[Deadline], {})

    def stats(
        self,
        name: str,
        *,
        since: datetime | None = None,
        until: datetime | None = None,
        by: By = "day",
    ) -> Stats:
        """By default, all that are kept."""
        path = self._path_of(name, "/stats")
        query: Query = {"since": since, "until": until, "by": by}
        return read(self._connection.send("GET", path, query=query), Stats)

    def stand_down(self, name: str, key: str | None = None) -> None:
        self._connection.send("DELETE", self._path_of(name, "/deadlines"), query={"key": key})


class Targets(Definitions[TargetView]):
    path = "/api/admin/targets"
    view = TargetView
    page = Page[TargetView]

    def launch(
        self,
        name: str,
        input: JsonObject | None = None,
        notes: str | None = None,
        *,
        shared: bool = False,
        idempotency_key: str | None = None,
    ) -> Firing:
        path, body = self._path_of(name, "/launch"), {"input": input, "notes": notes}
        body |= {"target_type": "shared"} if shared else {}
        return read(self._connection.start(path, body, idempotency_key), Firing)

    def check_delete(self, name: str, *, drop_pending: bool = False) -> None:
        """Refuse as `delete` would, and delete nothing."""
        query = _flags(dry_run=True, drop_pending=drop_pending)
        self._connection.send("DELETE", self._path_of(name), query=query, repeatable=True)

    def test(
        self, name: str, input: JsonObject | None = None, *, key: str | None = None
    ) -> TargetTrialResult:
        """The request that an `http` target would be sent."""
        path, body = self._path_of(name, "/test"), _given(input=input, key=key)
        return read(self._connection.send("POST", path, body, repeatable=True), TargetTrialResult)

    def hold(self, name: str) -> TargetView:
        """Firings are still made, and none starts until `release`."""
        return self.update(name, {"is_paused": True})

    def release(self, name: str) -> TargetView:
        return self.update(name, {"is_paused": False})

    def rotate(
        self, name: str, secret: str | None = None, *, grace_seconds: int | None = None
    ) -> TargetView:
        """Gives an `http` target a new signing secret, which is in the answer."""
        body = _given(secret=secret, grace_seconds=grace_seconds)
        return self._read(self._connection.send("POST", self._path_of(name, "/rotate"), body))


class EventTypes(Definitions[CatalogEntry]):
    path = "/api/admin/triggers/events/types/custom"
    view = CatalogEntry
    page = Page[CatalogEntry]


class Webhooks(Definitions[WebhookView]):
    path = "/api/admin/webhooks"
    view = WebhookView
    page = Page[WebhookView]

    def create(self, fields: JsonObject) -> WebhookAndSecret:
        response = self._connection.send("POST", self.path, fields)
        return read(response, WebhookAndSecret, extra="ignore")

    def rotate(
        self, name: str, secret: str | None = None, *, grace_seconds: int | None = None
    ) -> WebhookAndSecret:
        body = _given(secret=secret, grace_seconds=grace_seconds)
        response = self._connection.send("POST", self._path_of(name, "/rotate"), body)
        return read(response, WebhookAndSecret, extra="ignore")

    def reencrypt(self) -> Reencrypted:
        response = self._connection.send("POST", f"{self.path}/reencrypt", {}, repeatable=True)
        return read(response, Reencrypted)

    def _read(self, response: httpx.Response) -> WebhookView:
        if response.status_code == httpx.codes.CREATED:
            return read(response, WebhookAndSecret, extra="ignore").webhook
        return super()._read(response)


class Keys(Collection[ApiKeyView]):
    path = "/api/admin/keys"
    page = Page[ApiKeyView]

    def delete(self, name: str, *, if_match: str | None = None) -> None:
        self._connection.send("DELETE", self._path_of(name), headers=_unless_changed(if_match))

    def create(
        self,
        name: str,
        role: KeyRole,
        *,
        all_tenants: bool = False,
        expires_at: str | datetime | None = None,
    ) -> ApiKeyAndSecret:
        body = _given(name=name, role=role, all_tenants=all_tenants or None, expires_at=expires_at)
        response = self._connection.send("POST", self.path, body)
        return read(response, ApiKeyAndSecret)

    def rotate(self, name: str, *, grace_seconds: int | None = None) -> ApiKeyAndSecret:
        body = _given(grace_seconds=grace_seconds)
        response = self._connection.send("POST", self._path_of(name, "/rotate"), body)
        return read(response, ApiKeyAndSecret)


def _unless_changed(etag: str | None) -> dict[str, str]:
    return {} if etag is None else {"If-Match": header_value("if_match", etag)}


def _flags(**flags: bool) -> Query:
    return {name: True for name, is_set in flags.items() if is_set}


def _given(**fields: object) -> JsonObject:
    return {name: value for name, value in fields.items() if value is not None}
