"""An endpoint that receives deliveries."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from tocsin.model.base import DESCRIBED, Description, Input, Model, Name, Timestamp

ProviderName = Literal["custom", "github", "slack", "stripe", "standard"]

# A pasted secret often brings a line break with it, and no sender's secret ends in white space.
SendersSecret = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1_024)
]


class Webhook(Input):
    read_only = frozenset(
        {"url", "created_at", "updated_at", "last_delivery_at", "last_rejection", "event_names"}
    )

    name: Name
    description: Description | None = None
    provider: ProviderName = "custom"
    event_path: Annotated[str, Field(min_length=1, max_length=1_000)] | None = None
    keep_payloads: bool = True


class WebhookWithSecret(Webhook):
    model_config = DESCRIBED

    secret: Annotated[SendersSecret | None, Field(repr=False, exclude=True)] = None
    """The sender's own secret. Without one, Tocsin makes one."""


class Rotation(Input):
    secret: Annotated[SendersSecret | None, Field(repr=False)] = None


class Rejection(Model):
    at: Timestamp
    reason: str


class WebhookView(Webhook):
    read_only = frozenset()

    url: str
    created_at: Timestamp
    updated_at: Timestamp
    last_delivery_at: Timestamp | None = None
    last_rejection: Rejection | None = None
    event_names: list[str] = []


class WebhookAndSecret(Model):
    model_config = DESCRIBED

    webhook: WebhookView
    secret: str
    """Shown this once."""


class Reencrypted(Model):
    reencrypted: int
