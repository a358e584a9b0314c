"""Slack's Events API, and its interactive requests, which are signed the same way."""

from tocsin.model.json import Json, JsonObject
from tocsin.model.time import Millis
from tocsin.rules.providers import proof
from tocsin.rules.providers.event_names import SLACK_EVENTS
from tocsin.rules.providers.provider import Delivery, Provider, label_at

_SIGNATURE = "X-Slack-Signature"
_TIMESTAMP = "X-Slack-Request-Timestamp"


class Slack(Provider):
    covers_timestamp = True
    known_events = SLACK_EVENTS

    def verify(self, delivery: Delivery, secret: str, now: Millis) -> None:
        offered = proof.required_header(delivery, _SIGNATURE)
        sent = proof.required_header(delivery, _TIMESTAMP)
        expected = proof.sign(secret.encode(), f"v0:{sent}:", delivery.body).hex()
        proof.check_match(_SIGNATURE, f"v0={expected}", [offered.lower()])
        proof.check_unix_time(_TIMESTAMP, sent, now)

    def event_name(self, delivery: Delivery, payload: Json, event_path: str | None) -> str | None:
        return label_at(payload, "event", "type") or label_at(payload, "type")

    def delivery_id(self, delivery: Delivery, payload: Json) -> str | None:
        return label_at(payload, "event_id")

    def handshake(self, payload: Json) -> JsonObject | None:
        match payload:
            case {"type": "url_verification", "challenge": str(challenge)}:
                return {"challenge": challenge}
        return None
