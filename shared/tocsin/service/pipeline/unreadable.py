"""A trigger that cannot be read falls behind the cursor, with its state kept and its timers still.

The tenant's other triggers go on. Once it can be read it decides the events that it missed, by
itself, and rejoins the others when it has reached the cursor.
"""

from dataclasses import replace

from msgspec import structs

from tocsin.computing import giving_way_when_read
from tocsin.engine.admission import admit
from tocsin.engine.decide import FOREVER, Batch, Bookmark, Progress, decide
from tocsin.engine.decisions import NewFiring
from tocsin.engine.index import TriggerIndex
from tocsin.model import position
from tocsin.model.json import decode, to_text
from tocsin.model.time import Millis
from tocsin.service.context import Tocsin
from tocsin.service.definitions.tenant_triggers import tenant_triggers
from tocsin.service.definitions.trigger_entry import TriggerEntry
from tocsin.service.definitions.turning_off import announce_disabled
from tocsin.service.pipeline.missed_events import MissedEvents
from tocsin.store import definitions
from tocsin.store.decide import decisions as stored
from tocsin.store.decide import scopes
from tocsin.store.decide.decisions import Snapshot
from tocsin.store.decide.scopes import ScopeWrite
from tocsin.store.definitions import TRIGGERS, Change, behind
from tocsin.store.outbox import bulk_changes

_BATCHES_AT_ONCE = 4


def fall_behind(tocsin: Tocsin, snapshot: Snapshot, reasons: dict[str, str]) -> None:
    """Unless the definitions have changed since the snapshot, which may have mended them."""

    def plan(change: Change) -> None:
        for name, reason in reasons.items():
            record = TRIGGERS.get(tocsin.store, change.tenant, name)
            if record and change.version == snapshot.definitions_version:
                change.fallen_behind.append(
                    {"name": name, "reason": reason, "version": record.version}
                )
                change.suspend_timers(record.scopes.values())
                change.bulk_changes.append(bulk_changes.trigger_unreadable(record.uid))
                announce_disabled(change, name, reason)

    definitions.change(tocsin.store, snapshot.tenant, plan, priority=snapshot.priority)


def decide_missed(tocsin: Tocsin, tenant: str, name: str) -> list[NewFiring]:
    """Does a bounded part of it, and returns the firings that it made."""
    made: list[NewFiring] = []
    for _ in range(_BATCHES_AT_ONCE):
        snapshot = stored.read(tocsin.store, tenant, insist=False, most=0)
        # The others must first finish what they are in the middle of.
        if snapshot is None or snapshot.is_overfull or any(snapshot.batch.bookmark):
            break
        with tenant_triggers(tocsin, tenant, snapshot.definitions_version) as triggers:
            entry, place = triggers.by_name.get(name), behind.read(tocsin.store, tenant, [name])
            if not (entry and place):
                break
            made += _take_a_step(tocsin, snapshot, entry, place[name])
    return made


def _take_a_step(
    tocsin: Tocsin, snapshot: Snapshot, entry: TriggerEntry, place: behind.Behind
) -> list[NewFiring]:
    missed = MissedEvents(tocsin, snapshot.tenant, entry.trigger, place, snapshot.cursor)
    if (gone_until := missed.gone_until()) > entry.record.missed_until:
        _note_gone(tocsin, snapshot, entry, gone_until)
    elif missed.are_all_decided() and not place.bookmark:
        _rejoin(tocsin, snapshot, entry, place)
    else:
        return _decide_batch(tocsin, snapshot, entry, place, missed)
    return []


def _decide_batch(
    tocsin: Tocsin,
    snapshot: Snapshot,
    entry: TriggerEntry,
    place: behind.Behind,
    missed: MissedEvents,
) -> list[NewFiring]:
    store, events = tocsin.store, missed.next_batch()
    bookmark = Bookmark(*decode(place.bookmark)) if place.bookmark else Bookmark()
    stopwatch = giving_way_when_read(store.stopwatch)
    batch = Batch(events, bookmark=bookmark, stopwatch=stopwatch, is_replay=True)
    if events and (names := list(entry.trigger.scopes)):
        due = scopes.fetch_due(store, snapshot.tenant, names, position.arrival(batch.place(-1)))
        snapshot.state.absorb(due)
        batch = replace(batch, timers_known_until=min(due.unread.values(), default=FOREVER))

    decisions = snapshot.no_decisions(store.limits)
    progress = decide(TriggerIndex([entry]), batch, decisions)
    decisions.events += admit(
        decisions.firings, snapshot.queued, store.limits.queued_firings, snapshot.now
    )
    reached = missed.place_after(events[: progress.decided])
    reached.bookmark = to_text(progress.bookmark) if any(progress.bookmark) else ""
    # The cursor stays, and the other triggers hear next what this one has emitted.
    for_the_others = Progress(0, Bookmark(unheard=decisions.emitted))
    delay = stored.commit(
        store, snapshot, decisions, for_the_others, behind=(entry.name, to_text(reached))
    )
    return [] if delay is None else decisions.firings


def _note_gone(tocsin: Tocsin, snapshot: Snapshot, entry: TriggerEntry, until: Millis) -> None:
    def plan(change: Change) -> None:
        if change.version == snapshot.definitions_version:
            change.put(TRIGGERS, entry.name, structs.replace(entry.record, missed_until=until))

    definitions.change(tocsin.store, snapshot.tenant, plan)


def _rejoin(tocsin: Tocsin, snapshot: Snapshot, entry: TriggerEntry, place: behind.Behind) -> None:
    record, waited = entry.record, entry.trigger.wait_scopes
    has_lost_events = record.missed_until >= position.arrival(place.first_missed)

    def plan(change: Change) -> None:
        if stored.still_stands(tocsin.store, snapshot):
            change.revision = snapshot.revision
            change.writes.append(("behind", entry.name, None))
            change.scopes += [
                ScopeWrite(scope, has_wait=scope in waited, is_suspended=False)
                for scope in record.scopes.values()
            ]
            change.bulk_changes.append(bulk_changes.trigger_readable(record.uid, has_lost_events))

    definitions.change(tocsin.store, snapshot.tenant, plan)
