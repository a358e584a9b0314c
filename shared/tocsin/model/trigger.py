"""A trigger as users write it. Its rules are checked by compiling it, in the engine."""

from typing import Annotated, Literal, Self

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    field_validator,
    model_validator,
)

from tocsin.model.base import (
    DESCRIBED,
    Description,
    Input,
    Model,
    Name,
    TargetName,
    Timestamp,
)
from tocsin.model.json import Json, JsonObject
from tocsin.model.target_type import TargetType, target_id
from tocsin.model.trigger_fields import (
    BLANK_IS_NONE,
    EventFilter,
    EventTypes,
    KeyTemplate,
    SourcePattern,
    Window,
    as_list,
)
from tocsin.model.trigger_parts import (
    Concurrency,
    DeadmanConfig,
    Debounce,
    Delay,
    InputPath,
    JoinConfig,
    RetryPolicy,
    ScheduleConfig,
    Selector,
    Threshold,
    Throttle,
)

Kind = Literal["reactive", "scheduled", "proactive"]

OWN_EVENT_TYPES = {
    "schedule_config": "schedule.fired",
    "deadman_config": "deadman.fired",
    "join_config": "join.completed",
}
_PICKING = ("event_type", "webhook", "source_pattern", "event_filter", "condition")


class Trigger(Input):
    model_config = DESCRIBED

    read_only = frozenset(
        {
            "kind",
            "version",
            "created_at",
            "updated_at",
            "next_fire_time",
            "last_fired_at",
            "last_error",
            "disabled_reason",
            "warnings",
            "effects",
            "exclusive",
            "managed_by",
        }
    )

    name: Name
    description: Description | None = None
    is_active: bool = True
    key: Annotated[str, Field(min_length=1, max_length=256)] | None = None
    """Creating a trigger with a key that is in use answers with the one that has it."""
    event_type: EventTypes | None = None
    webhook: Name | None = None
    source_pattern: Annotated[SourcePattern | None, BLANK_IS_NONE] = None
    event_filter: EventFilter | None = None
    condition: Annotated[str | None, BLANK_IS_NONE] = None
    target_type: TargetType = "workflow"
    target_name: TargetName
    input_mapping: Json = None
    """Any JSON, whose strings may hold `{{ }}` templates or be `{% %}` expressions."""
    inputs: Annotated[dict[str, InputPath], Field(max_length=64)] | None = None
    args: JsonObject | None = None
    instructions: str | None = None
    dedup_key: Annotated[KeyTemplate | None, BLANK_IS_NONE] = None
    dedup_window_seconds: Window = 300
    schedule_config: ScheduleConfig | None = None
    deadman_config: DeadmanConfig | None = None
    threshold: Threshold | None = None
    debounce: Debounce | None = None
    throttle: Throttle | None = None
    allow_recursion: bool = False
    join_config: JoinConfig | None = None
    firing_key: Annotated[KeyTemplate | None, BLANK_IS_NONE] = None
    """A template: what the firing is about. Without it, all the trigger's firings share a key."""
    delay: Delay | None = None
    concurrency: Concurrency | None = None
    """How many firings with one key may be under way, and what becomes of the rest."""
    cancel_on: Annotated[
        Annotated[list[Selector], Field(max_length=10)] | None, BeforeValidator(as_list)
    ] = None
    """Their events cancel the unfinished firings that have their key."""
    retry: RetryPolicy | None = None
    """Runs a failed firing again."""

    @field_validator("name")
    @classmethod
    def _not_reserved(cls, name: str) -> str:
        if name == "events":
            raise ValueError("the name 'events' is reserved")
        return name

    @model_validator(mode="after")
    def _own_event_type(self) -> Self:
        self.event_type = self.event_type or self.own_event_type
        return self

    @property
    def is_delayed(self) -> bool:
        return bool(self.delay or (self.schedule_config and self.schedule_config.jitter_seconds))

    @property
    def own_event_type(self) -> str | None:
        """The event that a schedule, a deadman or a join emits, and then fires on."""
        return next((own for field, own in OWN_EVENT_TYPES.items() if getattr(self, field)), None)

    @property
    def target(self) -> str:
        return target_id(self.target_name, self.target_type)

    def kind_of(self) -> Kind:
        if self.schedule_config:
            return "scheduled"
        return "proactive" if self.deadman_config else "reactive"

    def selectors(self) -> dict[str, Selector]:
        """Each part that picks events, by what the names of its fields begin with."""
        found = {"": Selector.model_construct(**{name: getattr(self, name) for name in _PICKING})}
        if deadman := self.deadman_config:
            found["deadman_config.watch_"] = Selector.model_construct(
                event_type=deadman.watch_event_type,
                webhook=deadman.watch_webhook,
                event_filter=deadman.watch_filter,
                condition=deadman.watch_condition,
            )
        if deadman and deadman.after_event_type:
            found["deadman_config.after_"] = Selector.model_construct(
                event_type=deadman.after_event_type,
                webhook=deadman.after_webhook,
                event_filter=deadman.after_filter,
                condition=deadman.after_condition,
                key=deadman.after_key,
            )
        if join := self.join_config:
            found |= {"join_config.unless.": join.unless} if join.unless else {}
            found |= {f"join_config.steps.{n}.": step for n, step in enumerate(join.steps)}
        return found | {f"cancel_on.{n}.": each for n, each in enumerate(self.cancel_on or ())}

    def webhooks(self) -> set[str]:
        return {selector.webhook for selector in self.selectors().values() if selector.webhook}


class TriggerView(Trigger):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)
    read_only = frozenset()

    kind: Kind
    version: int = 1
    created_at: Timestamp
    updated_at: Timestamp
    next_fire_time: Timestamp | None = None
    """The schedule's next time, or null after its last. The condition may still skip it."""
    last_fired_at: Timestamp | None = None
    last_error: str | None = None
    disabled_reason: str | None = None
    managed_by: str | None = None
    warnings: list[str] = []
    effects: list[str] = []
    """In the answer to an edit, what it does to pending work. They are among `warnings` too."""
    exclusive: list[str] = []
    """Tokens for what no other trigger may have: its `key`, and its schedule."""


MOST_CHANGED_TOGETHER = 500


class TriggerChanges(Input):
    """Several triggers to change in one step, by name."""

    triggers: dict[str, JsonObject | None] = Field(max_length=MOST_CHANGED_TOGETHER)
    """All of a trigger's fields, or null to delete it."""
    if_match: dict[str, str | None] = Field(default_factory=dict, max_length=MOST_CHANGED_TOGETHER)
    """The ETag that a trigger must still have, or null if it must not exist."""


class SavedTriggers(Model):
    items: list[TriggerView]
    warnings: list[str]
    """What the deletes do to pending work."""


class Effects(Model):
    """What a delete would do to the trigger's pending work."""

    warnings: list[str]
