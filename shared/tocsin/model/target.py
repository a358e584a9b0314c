"""A workflow or function that firings start, and its optional settings."""

from typing import Annotated, Literal

from pydantic import Field

from tocsin.model.base import (
    DESCRIBED,
    NOT_BOOLEAN,
    Description,
    Input,
    Model,
    TargetName,
    Timestamp,
)
from tocsin.model.json import JsonObject

TargetType = Literal["workflow", "function"]

_PLACE = r"[a-z0-9-]+:[0-9]{12}"
ARN_PATTERN = (
    rf"^arn:aws[a-z-]*:(states:{_PLACE}:stateMachine|lambda:{_PLACE}:function)"
    r":[A-Za-z0-9_.-]{1,80}(:[A-Za-z0-9_.$-]{1,128})?$"
)


class Target(Input):
    model_config = DESCRIBED

    read_only = frozenset({"created_at", "updated_at", "resolved_arn", "queued", "running", "ways"})

    name: TargetName
    type: TargetType = "workflow"
    description: Description | None = None
    is_active: bool = True
    max_concurrency: Annotated[int, Field(ge=1, le=1_000_000), NOT_BOOLEAN] | None = None
    input_schema: JsonObject | None = None
    arn: Annotated[str, Field(pattern=ARN_PATTERN)] | None = None
    """A state machine or function to use in place of the default. Only the operator sets it."""


class Way(Model):
    """One way to start a target."""

    kind: Literal["reactive", "scheduled", "proactive", "http", "cli"]
    trigger: str | None = None
    is_active: bool = True
    command: str | None = None


class TargetView(Target):
    """`created_at` is null for a target that triggers name but that has no settings."""

    read_only = frozenset()

    created_at: Timestamp | None = None
    updated_at: Timestamp | None = None
    resolved_arn: str
    queued: int
    running: int
    ways: list[Way]


class Launch(Input):
    input: JsonObject = Field(default_factory=dict)
    notes: str | None = None
