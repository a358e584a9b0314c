"""A trigger as users write it. Its rules are checked by compiling it, in the engine."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    ConfigDict,
    Field,
    SerializerFunctionWrapHandler,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    field_validator,
    model_serializer,
    model_validator,
)

from tocsin.model.base import (
    DESCRIBED,
    NOT_BOOLEAN,
    Description,
    Input,
    Name,
    TargetName,
    Timestamp,
)
from tocsin.model.json import Json, JsonObject
from tocsin.model.target import TargetType

DAY_SECONDS = 24 * 60 * 60

Kind = Literal["reactive", "scheduled", "proactive"]


def _one_message(message: str) -> WrapValidator:
    """Pydantic reports a union once for each member, under names that mean nothing to users."""

    def validate(value: Json, handler: ValidatorFunctionWrapHandler) -> Json:
        try:
            return handler(value)
        except ValidationError as error:
            raise ValueError(message) from error

    return WrapValidator(validate)


EventTypes = Annotated[
    str | Annotated[list[str], Field(min_length=1, max_length=100)],
    _one_message("must be an event type or pattern, or a list of 1 to 100 of them"),
]
EventFilter = Annotated[
    JsonObject | list[JsonObject],
    _one_message("must be a pattern object, or a list of {field, equals}"),
]
Window = Annotated[int, Field(ge=1, le=90 * DAY_SECONDS), NOT_BOOLEAN]
Count = Annotated[int, Field(ge=1, le=10_000), NOT_BOOLEAN]
KeyTemplate = Annotated[str, Field(min_length=1, max_length=1_000)]


class ScheduleConfig(Input):
    cron: Annotated[str, Field(max_length=512)]
    timezone: Annotated[str, Field(max_length=100)] = "UTC"
    note: Description | None = None
    catch_up: Literal["skip", "latest", "once"] = "skip"


class DeadmanConfig(Input):
    model_config = DESCRIBED

    watch_event_type: EventTypes
    within_seconds: Annotated[int, Field(ge=60, le=366 * DAY_SECONDS), NOT_BOOLEAN]
    watch_filter: EventFilter | None = None
    after_event_type: EventTypes | None = None
    after_filter: EventFilter | None = None
    recurring: bool = True
    key: KeyTemplate | None = None
    after_key: KeyTemplate | None = None
    on_match: Literal["reset", "disarm"] | None = None
    """`reset` by default, but it must be stated beside both `key` and `after_event_type`."""

    @model_validator(mode="after")
    def _default_where_plain(self) -> Self:
        if self.on_match is None and not (self.key and self.after_event_type):
            self.on_match = "reset"
        return self


class Threshold(Input):
    count: Count
    within_seconds: Window
    key: KeyTemplate | None = None


class Debounce(Input):
    model_config = DESCRIBED

    seconds: Window
    key: KeyTemplate | None = None
    max_wait_seconds: Window | None = None
    max_events: Count | None = None
    collect: Any = None
    """A template: what `{{events}}` holds for each event, in place of the whole event."""


class Throttle(Input):
    limit: Count
    period_seconds: Window
    key: KeyTemplate | None = None
    excess: Literal["queue", "drop"] = "queue"


class InputPath(Input):
    nullable = frozenset({"default"})

    path: Annotated[str, Field(min_length=1, max_length=1_000)]
    default: Any = None

    @property
    def is_required(self) -> bool:
        return "default" not in self.model_fields_set

    @model_serializer(mode="wrap")
    def _no_default_is_not_null(self, handler: SerializerFunctionWrapHandler) -> JsonObject:
        return {"path": self.path} if self.is_required else dict(handler(self))


def kind_of(fields: JsonObject) -> Kind:
    if fields.get("schedule_config"):
        return "scheduled"
    return "proactive" if fields.get("deadman_config") else "reactive"


class Trigger(Input):
    model_config = DESCRIBED

    read_only = frozenset(
        {
            "kind",
            "created_at",
            "updated_at",
            "next_fire_time",
            "last_fired_at",
            "last_error",
            "disabled_reason",
            "warnings",
        }
    )

    name: Name
    description: Description | None = None
    is_active: bool = True
    key: Annotated[str, Field(min_length=1, max_length=256)] | None = None
    """Creating a trigger with a key that is in use answers with the one that has it."""
    event_type: EventTypes | None = None
    webhook: Name | None = None
    source_pattern: Annotated[str, Field(min_length=1, max_length=1_024)] | None = None
    event_filter: EventFilter | None = None
    condition: str | None = None
    target_type: TargetType = "workflow"
    target_name: TargetName
    input_mapping: JsonObject | None = None
    inputs: Annotated[dict[str, InputPath], Field(max_length=64)] | None = None
    args: JsonObject | None = None
    instructions: str | None = None
    dedup_key: KeyTemplate | None = None
    dedup_window_seconds: Window = 300
    schedule_config: ScheduleConfig | None = None
    deadman_config: DeadmanConfig | None = None
    threshold: Threshold | None = None
    debounce: Debounce | None = None
    throttle: Throttle | None = None
    allow_recursion: bool = False

    @field_validator("name")
    @classmethod
    def _not_reserved(cls, name: str) -> str:
        if name == "events":
            raise ValueError("the name 'events' is reserved")
        return name

    @field_validator("condition", "dedup_key", "source_pattern", mode="before")
    @classmethod
    def _blank_is_none(cls, text: Json) -> Json:
        return None if isinstance(text, str) and not text.strip() else text

    @model_validator(mode="after")
    def _own_event_type(self) -> Self:
        if self.event_type is None and self.schedule_config:
            self.event_type = "schedule.fired"
        elif self.event_type is None and self.deadman_config:
            self.event_type = "deadman.fired"
        return self

    def kind_of(self) -> Kind:
        return kind_of(vars(self))


class TriggerView(Trigger):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)
    read_only = frozenset()

    kind: Kind
    created_at: Timestamp
    updated_at: Timestamp
    next_fire_time: Timestamp | None = None
    last_fired_at: Timestamp | None = None
    last_error: str | None = None
    disabled_reason: str | None = None
    warnings: list[str] = []
