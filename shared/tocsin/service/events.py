"""Reading the log, and saying what each trigger made of an event."""

from collections.abc import Callable, Iterator
from typing import cast

from tocsin.engine import explain
from tocsin.engine.rule_errors import in_field
from tocsin.model import position
from tocsin.model.errors import NotFoundError
from tocsin.model.event import Event, Explanation, Verdict
from tocsin.model.json import JsonObject, encode
from tocsin.model.position import Position
from tocsin.model.records import VerdictRecord
from tocsin.model.time import rfc3339
from tocsin.rules.patterns import TypePatterns, compile_glob
from tocsin.service.context import Tocsin
from tocsin.service.paging import ANSWER_BYTES, fitting, size_of
from tocsin.service.rulebook import Rule, rulebook
from tocsin.store import definitions, firings, log

_MOST_BATCHES = 60


def recent(
    tocsin: Tocsin,
    tenant: str,
    limit: int,
    *,
    cursor: Position | None = None,
    after: Position | None = None,
    type_pattern: str | None = None,
    source: str | None = None,
) -> tuple[list[JsonObject], Position | None]:
    """Newest first, and where to go on from. A long search may end with a short page."""
    is_wanted = _selector(type_pattern, source)
    most = 500 if type_pattern or source else limit + 1
    batches = log.read_backward(
        tocsin.store, tenant, cursor or log.END, after or position.START, most
    )
    found: list[JsonObject] = []
    size = 0
    for count, batch in enumerate(batches, start=1):
        for event in filter(is_wanted, batch):
            size += len(encode(event))
            if found and (len(found) == limit or size > ANSWER_BYTES):
                return found, found[-1]["position"]
            found.append(event)
        if count == _MOST_BATCHES:
            return found, batch[-1]["position"]
    return found, None


def _selector(type_pattern: str | None, source: str | None) -> Callable[[JsonObject], bool]:
    with in_field("type"):
        types = TypePatterns(type_pattern or "*")
    with in_field("source"):
        is_source = compile_glob(source or "*")
    return lambda event: types.matches(event["type"]) and is_source(event["source"])


def explain_event(tocsin: Tocsin, tenant: str, at: str) -> Explanation:
    store = tocsin.store
    # Read before the verdicts: an event behind this cursor already has all of its own.
    cursor = log.cursor(store, tenant)
    event = log.get(store, tenant, at) if position.is_position(at) else None
    if event is None:
        raise NotFoundError(f"There is no event at {at}, or it is no longer kept.")
    is_decided = position.order(at) <= position.order(cursor)
    verdicts = sorted(_verdicts(tocsin, tenant, event, is_decided), key=lambda row: row.trigger)
    return Explanation(
        event=cast(Event, event),
        arrived_at=rfc3339(position.arrival(at)),
        verdicts=fitting(verdicts, size_of),
    )


def _verdicts(
    tocsin: Tocsin, tenant: str, event: JsonObject, is_decided: bool
) -> Iterator[Verdict]:
    store, at = tocsin.store, event["position"]
    stored = log.verdicts(store, tenant, at, at).get(at, {})
    book = rulebook(tocsin, tenant, definitions.version(store, tenant))
    shown = set()
    for rule in book.by_source.values():
        name, uid = rule.trigger.identity
        if uid in stored:
            yield _stored(tocsin, tenant, stored.pop(uid))
        elif rule.trigger.listens_to(event):
            yield _worked_out(rule, event, is_decided)
        else:
            continue
        shown.add(name)
    for row in stored.values():
        if row.trigger not in shown:
            verdict = _stored(tocsin, tenant, row)
            verdict.reason += " (the trigger has since been deleted)"
            yield verdict


def _stored(tocsin: Tocsin, tenant: str, row: VerdictRecord) -> Verdict:
    reason, firing_id = row.reason, row.firing_id
    if row.verdict == "fired":
        reason = f"it matched, but the firing was dead: {reason}" if reason else "it matched"
    elif firing_id and firings.exists(tocsin.store, tenant, firing_id):
        reason += "; the batch has since fired"
    else:
        firing_id = None
    fields = {"trigger": row.trigger, "verdict": row.verdict, "reason": reason}
    return Verdict.model_validate(fields | {"firing_id": firing_id})


def _worked_out(rule: Rule, event: JsonObject, is_decided: bool) -> Verdict:
    trigger, arrival = rule.trigger, position.arrival(event["position"])
    name = trigger.name
    if not trigger.spec.is_active:
        reason = (
            f"it was turned off: {rule.disabled_reason}" if rule.disabled_reason else "it is paused"
        )
        return Verdict(trigger=name, verdict="inactive", reason=reason)
    if position.order(event["position"]) <= trigger.since:
        reason = "the event arrived before the trigger was created or last reactivated"
        return Verdict(trigger=name, verdict="too_early", reason=reason)
    if not is_decided:
        return Verdict(trigger=name, verdict="pending", reason="the event is not decided yet")
    changed = f"the trigger has changed since, at {rfc3339(rule.updated_at)}"
    mismatch = explain.mismatch(trigger, event, arrival)
    if mismatch is None:
        reason = f"it did not match then; {changed}, and would match now"
        return Verdict(trigger=name, verdict="filtered", reason=reason)
    note = f" ({changed}; this is as it is now)" if rule.updated_at > arrival else ""
    return Verdict(trigger=name, verdict=mismatch.verdict, reason=mismatch.reason + note)
