"""The things that a tenant defines. Each is sent in the API's own fields."""

from typing import ClassVar, Generic, TypeVar

import httpx

from tocsin.client.connection import Connection, read, segment
from tocsin.client.paging import Query, whole_list
from tocsin.model.access import ApiKeyAndSecret, ApiKeyView, Role
from tocsin.model.base import Model, Page
from tocsin.model.catalog import CatalogEntry
from tocsin.model.firing import Firing
from tocsin.model.json import JsonObject
from tocsin.model.replay import Backfill, BackfillResult, DryRun
from tocsin.model.target import TargetView
from tocsin.model.timing import Deadline
from tocsin.model.trigger import TriggerView
from tocsin.model.webhook import Reencrypted, WebhookAndSecret, WebhookView

View = TypeVar("View", bound=Model)


class Collection(Generic[View]):
    path: ClassVar[str]
    page: type[Page[View]]

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def all(self, **filters: str | bool | None) -> list[View]:
        return whole_list(self._connection, self.path, self.page, filters)

    def delete(self, name: str) -> None:
        self._connection.send("DELETE", self._path_of(name))

    def _path_of(self, name: str, action: str = "") -> str:
        return f"{self.path}/{segment(name)}{action}"


class Definitions(Collection[View]):
    view: type[View]

    def get(self, name: str) -> View:
        return self._read(self._connection.send("GET", self._path_of(name)))

    def check(self, name: str, fields: JsonObject, **assumed: str | None) -> View:
        """Answer or refuse as `replace` would, and store nothing."""
        query = {"replace": True, "dry_run": True, **assumed}
        return self._read(self._put(name, fields, query))

    def replace(self, name: str, fields: JsonObject) -> View:
        """Create it, or make it exactly this."""
        return self._read(self._put(name, fields, {"replace": True}))

    def update(self, name: str, changes: JsonObject) -> View:
        """Change only these fields. `None` clears one."""
        return self._read(self._put(name, changes, {}))

    def _put(self, name: str, fields: JsonObject, query: Query) -> httpx.Response:
        path = self._path_of(name)
        return self._connection.send("PUT", path, fields, query=query, repeatable=True)

    def _read(self, response: httpx.Response) -> View:
        # A view refuses unknown fields, as its input does, but a newer server may add some.
        return read(response, self.view, extra="ignore")


class Triggers(Definitions[TriggerView]):
    path = "/api/admin/triggers"
    view = TriggerView
    page = Page[TriggerView]

    def test(self, name: str, event: JsonObject | None = None) -> DryRun:
        path = self._path_of(name, "/test")
        return read(self._connection.send("POST", path, {"event": event}, repeatable=True), DryRun)

    def run(self, name: str, event: JsonObject | None = None) -> Firing:
        path = self._path_of(name, "/run")
        return read(self._connection.send("POST", path, {"event": event}), Firing)

    def backfill(self, name: str, request: Backfill) -> BackfillResult:
        """One page. Ask again with `next_cursor` for the next."""
        path, body = self._path_of(name, "/backfill"), request.model_dump(mode="json")
        repeatable = request.dry_run or not request.force
        response = self._connection.send("POST", path, body, repeatable=repeatable)
        return read(response, BackfillResult)

    def deadlines(self, name: str) -> list[Deadline]:
        return whole_list(self._connection, self._path_of(name, "/deadlines"), Page[Deadline], {})

    def stand_down(self, name: str, key: str | None = None) -> None:
        self._connection.send("DELETE", self._path_of(name, "/deadlines"), query={"key": key})


class Targets(Definitions[TargetView]):
    path = "/api/admin/targets"
    view = TargetView
    page = Page[TargetView]

    def launch(
        self, name: str, input: JsonObject | None = None, notes: str | None = None
    ) -> Firing:
        body = {"input": input, "notes": notes}
        return read(self._connection.send("POST", self._path_of(name, "/launch"), body), Firing)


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

    def rotate(self, name: str, secret: str | None = None) -> WebhookAndSecret:
        response = self._connection.send("POST", self._path_of(name, "/rotate"), {"secret": secret})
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

    def create(self, name: str, role: Role) -> ApiKeyAndSecret:
        response = self._connection.send("POST", self.path, {"name": name, "role": role})
        return read(response, ApiKeyAndSecret)
