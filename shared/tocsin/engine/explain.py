"""Why a trigger passed over an event. Plain mismatches are not stored, but worked out again."""

from tocsin.engine.decide import describe
from tocsin.engine.matching import Mismatch
from tocsin.engine.trigger import CompiledTrigger
from tocsin.model.json import JsonObject
from tocsin.model.time import Millis


def mismatch(trigger: CompiledTrigger, event: JsonObject, arrival: Millis) -> Mismatch | None:
    """For an event that the trigger listens to. `None` if it matches."""
    try:
        if trigger.matcher.channel.carries(event) or not trigger.deadman:
            return trigger.matcher.mismatch(event, arrival)
        if trigger.deadman.sight(event):
            return None
        sides = trigger.deadman.sides_for(event)
        reasons = (f"{side.name}_filter: {side.filter.explain(event)}" for side in sides)
        return Mismatch("filtered", "; ".join(reasons))
    except Exception as error:
        return Mismatch("error", describe(error))
