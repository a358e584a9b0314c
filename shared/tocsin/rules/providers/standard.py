"""Senders that follow the Standard Webhooks specification.

The key is what the secret decodes to as base64. A generated secret, being 64 hex characters, is
valid base64 too, so the senders' libraries take it with or without `whsec_` in front.
"""

import base64

from tocsin.model.errors import UnauthenticatedError
from tocsin.model.json import Json
from tocsin.model.time import Millis
from tocsin.rules.providers import proof
from tocsin.rules.providers.provider import Delivery, Provider, label, label_at

_ID = "webhook-id"
_SIGNATURE = "webhook-signature"
_TIMESTAMP = "webhook-timestamp"


class Standard(Provider):
    covers_timestamp = True

    def check_secret(self, secret: str) -> None:
        super().check_secret(secret)
        if not _key(secret):
            raise ValueError("a Standard Webhooks secret is base64, usually after whsec_")

    def verify(self, delivery: Delivery, secret: str, now: Millis) -> None:
        offered = proof.required_header(delivery, _SIGNATURE).split()
        message_id = proof.required_header(delivery, _ID)
        sent = proof.required_header(delivery, _TIMESTAMP)
        key = _key(secret)
        if not key:
            raise UnauthenticatedError("The endpoint's secret is not base64: rotate it")
        expected = base64.b64encode(proof.sign(key, f"{message_id}.{sent}.", delivery.body))
        proof.check_match(_SIGNATURE, f"v1,{expected.decode()}", offered)
        proof.check_unix_time(_TIMESTAMP, sent, now)

    def event_name(self, delivery: Delivery, payload: Json, event_path: str | None) -> str | None:
        return label_at(payload, "type")

    def delivery_id(self, delivery: Delivery, payload: Json) -> str | None:
        return label(delivery.headers.get(_ID))


def _key(secret: str) -> bytes | None:
    encoded = secret.removeprefix("whsec_")
    try:
        return base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
    except ValueError:
        return None
