"""Stripe. While a secret is being rolled, it signs with the old one and the new."""

from tocsin.model.errors import UnauthenticatedError
from tocsin.model.json import Json
from tocsin.model.time import Millis
from tocsin.rules.providers import proof
from tocsin.rules.providers.provider import Delivery, Provider, label_at

_SIGNATURE = "Stripe-Signature"


class Stripe(Provider):
    covers_timestamp = True

    def verify(self, delivery: Delivery, secret: str, now: Millis) -> None:
        header = proof.required_header(delivery, _SIGNATURE)
        entries = [entry.strip().partition("=") for entry in header.split(",")]
        times = [value for name, _, value in entries if name == "t"]
        offered = [value.lower() for name, _, value in entries if name == "v1"]
        if len(times) != 1 or not offered:
            raise UnauthenticatedError(f"The {_SIGNATURE} header needs one t= and at least one v1=")
        expected = proof.sign(secret.encode(), f"{times[0]}.", delivery.body).hex()
        proof.check_match(_SIGNATURE, expected, offered)
        proof.check_unix_time(_SIGNATURE, times[0], now)

    def event_name(self, delivery: Delivery, payload: Json, event_path: str | None) -> str | None:
        return label_at(payload, "type")

    def delivery_id(self, delivery: Delivery, payload: Json) -> str | None:
        return label_at(payload, "id")
