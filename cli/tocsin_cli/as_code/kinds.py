"""The four lists of a file, and how each meets the API."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from tocsin.client import Client
from tocsin.client.definitions import Definitions
from tocsin.model.base import Input
from tocsin.model.catalog import CatalogEntry, CustomType
from tocsin.model.json import Json, JsonObject
from tocsin.model.packs import SECRET_FIELDS
from tocsin.model.target import Target, TargetView
from tocsin.model.trigger import Trigger
from tocsin.model.webhook import WebhookWithSecret


@dataclass(frozen=True)
class Kind:
    section: str
    noun: str
    model: type[Input]
    api: Callable[[Client], Definitions[Any]]
    name_field: str = "name"
    secrets: tuple[str, ...] = ()
    """The fields that the API takes and never shows again. A dot leads into an object."""
    told_from_unstated: tuple[str, ...] = ()
    """The fields for which stating the default differs from leaving them out."""
    can_drop_pending: tuple[str, ...] = ()
    """The actions that take `drop_pending`."""

    def saved(self, client: Client) -> dict[str, JsonObject]:
        """Without what packs have installed."""
        return self.by_name(view for view in self.api(client).all() if not view.managed_by)

    def by_name(self, views: Iterable[BaseModel]) -> dict[str, JsonObject]:
        with_settings = (v for v in views if not isinstance(v, TargetView) or v.created_at)
        return {fields[self.name_field]: fields for fields in map(self.fields_of, with_settings)}

    def to_send(self, written: BaseModel) -> JsonObject:
        stated = written.model_fields_set.intersection(self.told_from_unstated)
        return concise(written) | written.model_dump(include=stated)

    def fields_of(self, view: BaseModel) -> JsonObject:
        """What someone would have to write to get this."""
        hidden = set(self.model.read_only)
        if isinstance(view, CatalogEntry) and view.schema_origin != "declared":
            hidden.add("schema")
        return {name: value for name, value in concise(view).items() if name not in hidden}


EVENT_TYPES = Kind("event_types", "event type", CustomType, lambda c: c.event_types, "type")
WEBHOOKS = Kind(
    "webhooks",
    "webhook",
    WebhookWithSecret,
    lambda c: c.webhooks,
    secrets=SECRET_FIELDS["webhooks"],
    can_drop_pending=("delete",),
)
TARGETS = Kind(
    "targets",
    "target",
    Target,
    lambda c: c.targets,
    secrets=SECRET_FIELDS["targets"],
    told_from_unstated=("type", "is_active", "is_paused"),
    can_drop_pending=("create", "update", "delete"),
)
TRIGGERS = Kind(
    "triggers",
    "trigger",
    Trigger,
    lambda c: c.triggers,
    told_from_unstated=("is_active",),
    can_drop_pending=("create", "update"),
)

# Triggers come last, since they refer to the rest.
KINDS = (EVENT_TYPES, WEBHOOKS, TARGETS, TRIGGERS)

Saved = dict[Kind, dict[str, JsonObject]]
"""What a tenant has, by name."""


def concise(model: BaseModel) -> JsonObject:
    """The fields that are not at their default, and never a secret.

    Pydantic's `exclude_defaults` would drop an input's `default: null`, and so make it required.
    """
    stated = model.model_fields_set & (model.nullable if isinstance(model, Input) else set())
    fields = {}
    for name, field in type(model).model_fields.items():
        value = getattr(model, name)
        if not field.exclude and (name in stated or value not in (None, field.default)):
            fields[field.alias or name] = _concise_value(value)
    return fields


def _concise_value(value: Json) -> Json:
    if isinstance(value, BaseModel):
        return concise(value)
    if isinstance(value, dict):
        return {key: _concise_value(child) for key, child in value.items()}
    if isinstance(value, list):
        return [_concise_value(child) for child in value]
    return value
