"""The events that Tocsin itself emits. Nobody else may use their sources."""

from tocsin.model.json import JsonObject
from tocsin.model.records import FiringRecord
from tocsin.model.time import Millis, rfc3339

SCHEDULE_SOURCE = "tocsin/schedule"
DEADMAN_SOURCE = "tocsin/deadman"
FIRING_SOURCE = "tocsin/firings"
DEFINITION_SOURCE = "tocsin/definitions"

DELIVERY_TYPE = "webhook.received"
DELIVERY_SOURCE_PREFIX = "webhook/"


def own_event(
    event_type: str, source: str, subject: str, identity: str, time: Millis, data: JsonObject
) -> JsonObject:
    return {
        "specversion": "1.0",
        "id": identity,
        "type": event_type,
        "source": source,
        "subject": subject,
        "time": rfc3339(time),
        "data": data,
    }


def cause_of(firing: FiringRecord) -> JsonObject:
    """The extensions of an event that `firing` caused, which the loop guard reads."""
    return {"causedby": firing.id} | ({"chain": firing.chain} if firing.chain else {})


def about_firing(event_type: str, firing: FiringRecord, time: Millis, **more: object) -> JsonObject:
    data = {"target_name": firing.target, "trigger_name": firing.trigger, "firing_id": firing.id}
    identity = f"{firing.id}-{firing.attempts}"
    event = own_event(event_type, FIRING_SOURCE, firing.target, identity, time, data | more)
    return event | cause_of(firing)
