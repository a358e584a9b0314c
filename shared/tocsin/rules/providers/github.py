"""GitHub signs the body alone: not the time, and not the headers that name the event."""

from tocsin.model.json import Json
from tocsin.model.time import Millis
from tocsin.rules.providers import proof
from tocsin.rules.providers.event_names import GITHUB_EVENTS
from tocsin.rules.providers.provider import Delivery, Provider, label, label_at

_SIGNATURE = "X-Hub-Signature-256"


class GitHub(Provider):
    known_events = GITHUB_EVENTS

    def verify(self, delivery: Delivery, secret: str, now: Millis) -> None:
        offered = proof.required_header(delivery, _SIGNATURE)
        expected = proof.sign(secret.encode(), "", delivery.body).hex()
        proof.check_match(_SIGNATURE, f"sha256={expected}", [offered.lower()])

    def event_name(self, delivery: Delivery, payload: Json, event_path: str | None) -> str | None:
        family = label(delivery.headers.get("x-github-event"))
        action = label_at(payload, "action")
        return label(f"{family}.{action}") if family and action else family

    def delivery_id(self, delivery: Delivery, payload: Json) -> str | None:
        return label(delivery.headers.get("x-github-delivery"))
