"""What every provider offers."""

import hashlib
import secrets
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from types import MappingProxyType

from tocsin.model.json import Json, JsonObject
from tocsin.model.time import Millis
from tocsin.rules.paths import lookup

MAX_SECRET_CHARACTERS = 512
MAX_LABEL_CHARACTERS = 256


@dataclass(frozen=True, slots=True)
class Delivery:
    headers: Mapping[str, str] = field(repr=False)
    """With lower-cased names."""
    body: bytes = field(repr=False)
    """The bytes that were sent, which are what the sender signed."""


class Provider(ABC):
    needs_plain_secret: bool = True
    """If not, `verify` is given the secret's hash, and the secret itself is never stored."""

    covers_timestamp: bool = False
    """Whether a captured delivery stops being valid."""

    known_events: Mapping[str, frozenset[str]] = MappingProxyType({})
    """Each family of event names with its actions. Empty if the sender may use any name."""

    def new_secret(self) -> str:
        return secrets.token_hex(32)

    def check_secret(self, secret: str) -> None:
        """Raises `ValueError` if a secret that the caller brought cannot work."""
        if not 0 < len(secret) <= MAX_SECRET_CHARACTERS:
            raise ValueError(f"a secret has 1 to {MAX_SECRET_CHARACTERS} characters")
        if secret != secret.strip() or not secret.isprintable():
            raise ValueError("the secret has a line break in it, or white space at one end")

    @abstractmethod
    def verify(self, delivery: Delivery, secret: str, now: Millis) -> None:
        """Raises `UnauthenticatedError` unless the delivery's sender had the secret."""

    @abstractmethod
    def event_name(self, delivery: Delivery, payload: Json, event_path: str | None) -> str | None:
        """The name that triggers on the endpoint listen to."""

    @abstractmethod
    def delivery_id(self, delivery: Delivery, payload: Json) -> str | None:
        """What stays the same when the sender tries again."""

    def handshake(self, payload: Json) -> JsonObject | None:
        """The answer to a delivery that only checks the URL, and is no event."""
        return None


def label(value: Json) -> str | None:
    """A name or an id of a bounded length, if the value can be one."""
    text = str(value).strip() if type(value) in (str, int) else ""
    if len(text) > MAX_LABEL_CHARACTERS:
        # Two long ids that differ only at the end must stay two.
        digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()
        return text[: MAX_LABEL_CHARACTERS - len(digest)] + digest
    return text or None


def label_at(payload: Json, *path: str) -> str | None:
    return label(lookup(payload, path))
