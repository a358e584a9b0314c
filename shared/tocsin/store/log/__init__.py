"""A tenant's log: adding events to it, and reading them and their verdicts back."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import msgspec

from tocsin.model import position
from tocsin.model.errors import InvalidError
from tocsin.model.json import JsonObject, decode, to_text
from tocsin.model.position import Position
from tocsin.model.records import Definition, VerdictRecord
from tocsin.model.settings import MIB
from tocsin.model.time import Millis
from tocsin.rules.redaction import redact
from tocsin.store.connection import Store
from tocsin.store.keys import partition_of
from tocsin.store.log import known_types, room, shares

Verdicts = dict[Position, dict[str, VerdictRecord]]
"""For each event, by the trigger's uid."""

_BATCHES_AT_ONCE = 100


class Offer(NamedTuple):
    event: JsonObject
    identity: str | None
    """A digest. Another event with the same one, while it is remembered, is a repeat."""
    remembered_for: Millis


class Mark(NamedTuple):
    """Where some events stand in a source's stream. See `lib/marks.lua`."""

    source_uid: str
    shard: str
    offsets: list[str]


class Accepted(NamedTuple):
    position: Position
    is_repeat: bool


class Request(NamedTuple):
    id: str
    """Made anew each time that a request arrives."""
    key: str | None = None
    """A digest of its Idempotency-Key."""
    fingerprint: str | None = None
    """With a key: a digest of what it asks for."""


class Answer(NamedTuple):
    request_id: str
    """An earlier request's, if this one repeats it."""
    places: list[Accepted]
    custom_types: dict[str, Definition]
    """Those of the events."""


def accept(
    store: Store,
    tenant: str,
    request: Request,
    offers: Sequence[Offer],
    *,
    webhook: str | None = None,
    mark: Mark | None = None,
) -> Answer:
    """Every event from outside comes through here, so here its custom type's `redact` applies."""
    keys = store.keys(tenant)
    names = set() if webhook else {offer.event["type"] for offer in offers}
    known = known_types.of(store, tenant, names)
    custom_types = {name: one.definition for name, one in known.items() if one.definition}
    with_ids = {number: offer for number, offer in enumerate(offers, 1) if offer.identity}
    remembered = [*(offer.identity for offer in with_ids.values()), request.key or request.id]
    marks = [keys[f"marks:{mark.source_uid}"]] if mark else []
    run = partial(
        store.run,
        "accept",
        keys,
        [*(keys[f"seen:{name}"] for name in remembered), *marks],
        events=[to_text(_redacted(offer.event, custom_types)) for offer in offers],
        ids=[(number, offer.remembered_for) for number, offer in with_ids.items()],
        request_id=request.id,
        fingerprint=request.fingerprint,
        types=[(name, one.digest) for name, one in known.items()],
        webhook=webhook,
        mark=mark and mark._asdict(),
        limits=store.limits,
    )
    outcome, *reply = run()
    if outcome == "unmeasured":
        shares.measure(store, partition_of(tenant))
        outcome, *reply = run()
    if outcome == "types changed":
        known_types.forget()
        return accept(store, tenant, request, offers, mark=mark)
    if outcome == "reused":
        raise InvalidError(
            "Idempotency-Key",
            "was used for other events in the last 10 minutes: give each request its own key",
        )
    if outcome != "accepted":
        raise room.refusal(outcome, store.limits)
    request_id, first, repeats = reply
    return Answer(request_id, _places(len(offers), first, dict(repeats)), custom_types)


def _redacted(event: JsonObject, custom_types: dict[str, Definition]) -> JsonObject:
    declared = custom_types.get(event["type"])
    return redact(event, paths) if declared and (paths := declared.spec.get("redact")) else event


def _places(how_many: int, first: Position, repeats: dict[int, Position]) -> list[Accepted]:
    time, start = position.order(first)
    counts = itertools.count(start)
    return [
        Accepted(repeats.get(number) or f"{time}-{next(counts)}", number in repeats)
        for number in range(1, how_many + 1)
    ]


def decode_events(texts: list[str]) -> list[JsonObject]:
    return list(map(decode, texts))


def read_forward(
    store: Store, tenant: str, after: Position, through: Position = position.END, most: int = 500
) -> Iterator[list[JsonObject]]:
    """In batches of a bounded size, oldest first."""
    return _read(store, tenant, "XRANGE", after, through, most)


def read_backward(
    store: Store,
    tenant: str,
    before: Position = position.END,
    after: Position = position.START,
    most: int = 500,
) -> Iterator[list[JsonObject]]:
    if position.order(before) <= position.order(after):
        return iter(())
    return _read(store, tenant, "XREVRANGE", before, f"({after}", most)


def _read(
    store: Store, tenant: str, command: str, start: Position, end: str, most: int
) -> Iterator[list[JsonObject]]:
    is_at_end = False
    while not is_at_end:
        span = {"from": start, "to": end}
        texts, is_at_end = store.run(
            "read_log", store.keys(tenant), (), command=command, count=most, bytes=2 * MIB, **span
        )
        if events := decode_events(texts):
            start = events[-1]["position"]
            yield events


def get(store: Store, tenant: str, at: Position) -> JsonObject | None:
    entries = store.call("XRANGE", store.keys(tenant)["events"], at, at)
    return decode(entries[0][1]["v1"]) if entries else None


def length(store: Store, tenant: str) -> int:
    return int(store.call("XLEN", store.keys(tenant)["events"]))


def last_position(store: Store, tenant: str) -> Position:
    return store.call("HGET", store.keys(tenant)["meta"], "last") or position.START


def cursor(store: Store, tenant: str) -> Position:
    """The last event that has been decided."""
    return store.call("HGET", store.keys(tenant)["meta"], "cursor") or position.START


def is_within_an_event(store: Store, tenant: str) -> bool:
    """Whether the last batch ended when only some triggers had heard one."""
    return bool(store.call("HEXISTS", store.keys(tenant)["meta"], "bookmark"))


def verdicts(store: Store, tenant: str, first: Position, last: Position) -> Verdicts:
    """The stored verdicts of the events from `first` to `last`, and perhaps of their neighbours."""
    return latest_verdicts(_verdict_rows(store, tenant, first, last))


def latest_verdicts(in_order: Iterable[VerdictRecord]) -> Verdicts:
    """A later verdict replaces an earlier one, but a firing is never undone."""
    found: Verdicts = {}
    for row in in_order:
        rows = found.setdefault(row.position, {})
        before = rows.get(row.trigger_uid)
        if before is None or before.verdict != "fired" or row.verdict == "fired":
            rows[row.trigger_uid] = row
    return found


def _verdict_rows(
    store: Store, tenant: str, first: Position, last: Position
) -> Iterator[VerdictRecord]:
    keys = store.keys(tenant)
    start, count = first, 1
    while batches := store.call("XRANGE", keys["decisions"], start, "+", "COUNT", count):
        for _, fields in batches:
            yield from msgspec.json.decode(fields["v1"], type=list[VerdictRecord])
        if position.order(batches[-1][0]) >= position.order(last):
            break
        start, count = f"({batches[-1][0]}", min(2 * count, _BATCHES_AT_ONCE)
    span = f"[{position.sortable(first)}", f"({position.sortable(last)}!"
    for member in store.call("ZRANGEBYLEX", keys["later_verdicts"], *span):
        yield msgspec.json.decode(member.split(" ", 2)[2], type=VerdictRecord)
