"""Reading what is to be decided, and committing what was, under the tenant's revision."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from secrets import randbelow, token_hex
from typing import NamedTuple

from tocsin.computing import giving_way, giving_way_when_read
from tocsin.engine.decide import FOREVER, Batch, Bookmark, Progress
from tocsin.engine.decisions import Decisions, Failure
from tocsin.engine.own_events import place_of, timer_position
from tocsin.engine.room import Room
from tocsin.engine.state import State
from tocsin.model import position
from tocsin.model.json import JsonObject, decode, to_text
from tocsin.model.position import Position
from tocsin.model.records import VerdictRecord
from tocsin.model.settings import MIB, Limits
from tocsin.model.time import Millis
from tocsin.store import outbox
from tocsin.store.connection import Store
from tocsin.store.decide import scopes
from tocsin.store.outbox.claims import Claim

BATCH_EVENTS = 500
_BATCH_BYTES = 2 * MIB
_MOST_SCOPES = 500


class Observation(NamedTuple):
    name: str
    at: Millis
    sample: str | None


@dataclass(frozen=True)
class Snapshot:
    """A tenant at one revision. A commit made from it succeeds only while that revision stands."""

    tenant: str
    now: Millis
    revision: str
    definitions_version: str
    cursor: Position
    batch: Batch
    texts: list[str]
    state: State
    overdue_waits: list[str]
    queued: dict[str, int]
    room: Room
    upgrade: range
    is_overfull: bool
    """Its firings take twice its limit, so the batch is empty until some have finished."""
    dead_dropped: int
    time_ahead: Millis
    due_scopes: list[str]
    priority: str | None

    def no_decisions(self, limits: Limits) -> Decisions:
        mark = 10**9 + randbelow(9 * 10**9)
        return Decisions(self.tenant, self.state, limits, self.now, self.room, self.upgrade, mark)


def read(store: Store, tenant: str, *, insist: bool, most: int = BATCH_EVENTS) -> Snapshot | None:
    """`None` while another writer has priority. `insist` takes it until the commit."""
    priority = token_hex(8) if insist else None
    reply = store.run(
        "open_batch",
        store.keys(tenant),
        count=most,
        bytes=_BATCH_BYTES,
        most_scopes=_MOST_SCOPES,
        limits=store.limits,
        timer_lead=store.timer_lead,
        priority=priority,
    )
    if reply is None:
        return None
    now, revision, version, cursor, bookmark_text, texts, complete, timers, *more = reply
    waits, queued, state_bytes, scope_bytes, is_overfull, dead_dropped, time_ahead, upgrade = more
    bookmark = Bookmark(*decode(bookmark_text)) if bookmark_text else Bookmark()
    if isinstance(count := texts, int):
        log = store.keys(tenant)["events"]
        entries = store.call("XRANGE", log, f"({cursor}", "+", "COUNT", count)
        texts = [fields["v1"] for _, fields in entries]
    state = State(
        lambda addresses: scopes.fetch(store, tenant, addresses),
        lambda scope: scopes.in_order(store, tenant, scope, None),
    )
    events, known_until = list(map(decode, giving_way(texts))), FOREVER
    if timers and (complete or events):
        horizon = complete or position.arrival(events[-1]["position"])
        known_until = _load_timers(store, tenant, timers, horizon, state)
    return Snapshot(
        tenant=tenant,
        now=now,
        revision=revision,
        definitions_version=version,
        cursor=cursor,
        batch=Batch(events, complete, known_until, bookmark, giving_way_when_read(store.stopwatch)),
        texts=texts,
        state=state,
        overdue_waits=waits,
        queued=_counts(queued),
        room=Room(store.limits.state_bytes, state_bytes, _counts(scope_bytes)),
        upgrade=range(upgrade[0], upgrade[1] + 1),
        is_overfull=bool(is_overfull),
        dead_dropped=dead_dropped,
        time_ahead=time_ahead,
        due_scopes=timers[::2],
        priority=priority,
    )


def _counts(flat: list[str]) -> dict[str, int]:
    return dict(zip(flat[::2], map(int, flat[1::2]), strict=True))


def _load_timers(
    store: Store, tenant: str, timers: list[str], horizon: Millis, state: State
) -> Millis:
    names, times = timers[::2], timers[1::2]
    found = scopes.fetch_due(store, tenant, names[:_MOST_SCOPES], horizon)
    state.absorb(found)
    return min([FOREVER, *found.unread.values(), *map(int, times[_MOST_SCOPES:])])


def still_stands(store: Store, snapshot: Snapshot) -> bool:
    revision = store.call("HGET", store.keys(snapshot.tenant)["meta"], "revision")
    return bool(revision == snapshot.revision)


def commit(
    store: Store,
    snapshot: Snapshot,
    decisions: Decisions,
    progress: Progress | None = None,
    waited: Collection[str] = (),
    observed: Sequence[Observation] = (),
    problem: str | None = None,
    audit: JsonObject | None = None,
    behind: tuple[str, str] | None = None,
    claim: Claim | None = None,
) -> Millis | None:
    """How long until the tenant is next due (-1: never), or `None` if the revision has moved.

    Without `progress`, deciding stays where it was. `problem` is for the tenant's status: empty
    clears it, and `None` leaves it as it is. `behind` has the name and the new place of a trigger
    that is deciding the events that it missed.
    """
    keys = store.keys(snapshot.tenant)
    events = snapshot.batch.events[: progress.decided] if progress else []
    verdicts = _Verdicts(decisions, events, snapshot.cursor if progress else position.END)
    writes = scopes.writes_for(decisions.state.changes, waited)
    reply = store.run(
        "commit",
        keys,
        keys.of_scopes([write.name for write in writes]),
        revision=snapshot.revision,
        new_revision=token_hex(8),
        priority=snapshot.priority,
        is_overfull=snapshot.is_overfull,
        mark=str(decisions.mark),
        bookmark=_bookmark_record(progress.bookmark) if progress else None,
        batch=_batch_record(events, snapshot.texts, verdicts.in_batch) if events else None,
        later_verdicts=[(row.position, to_text(row)) for row in verdicts.behind.values()],
        verdicts_ahead=[(row.position, to_text(row)) for row in verdicts.ahead],
        errors=_errors_record(decisions.failures),
        stats=decisions.counts.rows(),
        scopes=writes,
        outbox=outbox.decided(decisions),
        events=list(map(to_text, decisions.events)),
        observed=observed,
        problem=problem,
        audit=audit,
        behind=behind,
        claim=claim and claim.terms,
        lease=outbox.LEASE,
        limits=store.limits,
    )
    delay, claimed = reply or (None, None)
    if claim:
        claim.receive(claimed)
    return None if delay is None else int(delay)


class _Verdicts:
    """A batch's verdicts, by where their events stand. A backfill's all count as given later."""

    def __init__(
        self, decisions: Decisions, events: Sequence[JsonObject], cursor: Position
    ) -> None:
        self.in_batch: list[VerdictRecord] = []
        self.ahead: list[VerdictRecord] = []
        self.behind: dict[tuple[Position, str], VerdictRecord] = {}
        in_batch = {event["position"] for event in events} if decisions.verdicts else set()
        for row in decisions.verdicts:
            at = row.position
            if at in in_batch:
                self.in_batch.append(row)
            elif decisions.is_provisional(at) or position.order(at) > position.order(cursor):
                self.ahead.append(row)
            else:
                self.behind[at, row.trigger_uid] = row


def _bookmark_record(bookmark: Bookmark) -> JsonObject:
    unheard = [position.arrival(place_of(event)) for event in bookmark.unheard]
    text = to_text(bookmark) if any(bookmark) else None
    return {"text": text, "unheard_at": min(unheard, default=None)}


def _errors_record(failures: Sequence[Failure]) -> JsonObject:
    latest = {
        trigger.uid: (trigger.uid, position or timer_position(at), reason)
        for trigger, at, position, reason in failures
    }
    by_trigger = dict(Counter(failure[0].uid for failure in failures))
    return {"count": len(failures), "by_trigger": by_trigger, "latest": list(latest.values())}


def _batch_record(
    events: Sequence[JsonObject], texts: list[str], verdicts: list[VerdictRecord]
) -> JsonObject:
    sizes = [len(text if text.isascii() else text.encode()) for text in texts[: len(events)]]
    transient = {
        event["position"]: size
        for event, size in zip(events, sizes, strict=True)
        if "transient" in event
    }
    return {
        "last": events[-1]["position"],
        "count": len(events),
        "kept_bytes": sum(sizes) - sum(transient.values()),
        "transient": list(transient),
        "transient_bytes": sum(transient.values()),
        "verdicts": to_text([row for row in verdicts if row.position not in transient]),
    }
