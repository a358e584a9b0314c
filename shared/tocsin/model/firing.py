"""One start of a target, followed to its end."""

from typing import Any, Literal

from tocsin.model.base import DESCRIBED, Input, Model, Name, Timestamp
from tocsin.model.target import TargetType

Status = Literal["queued", "started", "succeeded", "failed", "delivered", "dead", "cancelled"]


class Firing(Model):
    model_config = DESCRIBED

    id: str
    trigger_name: str | None
    target_name: str
    target_type: TargetType
    event_position: str | None
    status: Status
    input: Any
    attempts: int
    error: str | None
    execution_arn: str | None
    output: Any
    retry_of: str | None
    caused_by: str | None
    """The firing that caused this one's event."""
    chain: list[str]
    """The triggers that led here, this firing's own last."""
    created_at: Timestamp
    started_at: Timestamp | None
    finished_at: Timestamp | None


class DeadFirings(Input):
    trigger: Name


class BulkRetryResult(Model):
    model_config = DESCRIBED

    retried: int
    remaining: int
    """Still dead: their cause stands, or there were too many for one request."""


class BulkCancelResult(Model):
    cancelled: int
