"""Reading firings back."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import msgspec

from tocsin.model.json import Json, decode, to_text
from tocsin.model.position import Position
from tocsin.model.records import FiringRecord
from tocsin.model.settings import MIB
from tocsin.model.time import DAY, MINUTE, Millis
from tocsin.rules.text_query import TextQuery
from tocsin.store.connection import Store

_STRETCH = 1_000
_MOST_STRETCHES = 150
_MOST_BYTES_SEARCHED = 32 * MIB
_MAYBE_ESCAPED = re.compile(r'["/\\\x00-\x1f\x7f]')

decode_firing = msgspec.json.Decoder(FiringRecord).decode


class StoredFiring(NamedTuple):
    record: FiringRecord
    input: Json
    output: Json


@dataclass(frozen=True, kw_only=True)
class FiringQuery:
    id_end: str = ""
    trigger: str | None = None
    target: str | None = None
    status: str | None = None
    key: str | None = None
    event_position: Position | None = None
    since: Millis | None = None
    until: Millis | None = None
    """Both bound the time of its making, and include it."""
    text: str | None = None
    """Anywhere in its input, output or error."""

    @cached_property
    def _exact(self) -> dict[str, str]:
        names = ("trigger", "target", "status", "key", "event_position")
        return {name: value for name in names if (value := getattr(self, name)) is not None}

    def fits(self, record: FiringRecord) -> bool:
        """Leaves `text` aside."""
        is_in_time = (self.since is None or self.since <= record.created_at) and (
            self.until is None or record.created_at <= self.until
        )
        is_exact = all(
            getattr(record, "target_name" if name == "target" else name) == value
            for name, value in self._exact.items()
        )
        return is_in_time and is_exact and record.id.endswith(self.id_end)

    def record_texts(self) -> list[str]:
        """What the stored text of a record that fits must hold, whether Lua or Python wrote it."""
        texts = [f'"{name}":"{_MAYBE_ESCAPED.split(v)[0]}' for name, v in self._exact.items()]
        return [*texts, f'{self.id_end}"'] if self.id_end else texts


class Found(NamedTuple):
    records: list[FiringRecord]
    next_cursor: str | None


class _Match(NamedTuple):
    record: FiringRecord
    cursor: str


def record(store: Store, tenant: str, firing_id: str) -> FiringRecord | None:
    return next(iter(records(store, tenant, [firing_id])), None)


def records(store: Store, tenant: str, ids: Sequence[str]) -> list[FiringRecord]:
    texts = store.call("HMGET", store.keys(tenant)["firings"], *ids)
    return [decode_firing(text) for text in texts if text]


def exists(store: Store, tenant: str, firing_id: str) -> bool:
    return bool(store.call("HEXISTS", store.keys(tenant)["firings"], firing_id))


def read(store: Store, tenant: str, ids: Sequence[str]) -> list[StoredFiring | None]:
    """As many of the first as fit in one answer. `None` for one that is not kept."""
    return [of_texts(*row) if row[0] else None for row in texts(store, tenant, ids)]


def of_texts(record: str, given: str, output: str | None) -> StoredFiring:
    return StoredFiring(decode_firing(record), decode(given), decode(output or "null"))


def search(store: Store, tenant: str, query: FiringQuery, cursor: str | None, limit: int) -> Found:
    """Newest first. The work is bounded, so there can be fewer than `limit` and still more."""
    matches, next_cursor = _search(store, tenant, query, cursor, limit)
    return Found([match.record for match in matches], next_cursor)


def search_with_payloads(
    store: Store, tenant: str, query: FiringQuery, cursor: str | None, limit: int
) -> tuple[list[StoredFiring], str | None]:
    matches, next_cursor = _search(store, tenant, query, cursor, limit)
    stored = read(store, tenant, [match.record.id for match in matches])
    if len(stored) < len(matches):
        next_cursor = matches[len(stored) - 1].cursor
    # A firing can move on between being found and being read.
    return [one for one in stored if one and query.fits(one.record)], next_cursor


def every(store: Store, tenant: str, query: FiringQuery) -> list[FiringRecord]:
    """Oldest first. It does not apply `query.text`."""
    found, cursor = _stretch(store, tenant, query, None)
    while cursor:
        more, cursor = _stretch(store, tenant, query, cursor)
        found += more
    return [match.record for match in reversed(found)]


def _search(
    store: Store, tenant: str, query: FiringQuery, cursor: str | None, limit: int
) -> tuple[list[_Match], str | None]:
    found: list[_Match] = []
    bytes_read = 0
    for _ in range(_MOST_STRETCHES):
        matches, cursor = _stretch(store, tenant, query, cursor)
        for match, has_text, size in _with_text(store, tenant, query.text, matches):
            if has_text and len(found) == limit:
                return found, found[-1].cursor
            found += [match] if has_text else []
            bytes_read += size
            if bytes_read > _MOST_BYTES_SEARCHED:
                return found, match.cursor
        if cursor is None:
            break
    return found, cursor


def _stretch(
    store: Store, tenant: str, query: FiringQuery, before: str | None
) -> tuple[list[_Match], str | None]:
    rows, cursor = store.run(
        "find_firings",
        store.keys(tenant),
        texts=query.record_texts(),
        only_dead=query.status == "dead",
        before=before,
        stretch=_STRETCH,
    )
    matches = (_Match(decode_firing(text), order) for text, order in rows)
    return [match for match in matches if query.fits(match.record)], cursor


def _with_text(
    store: Store, tenant: str, text: str | None, matches: list[_Match]
) -> Iterator[tuple[_Match, bool, int]]:
    """Each match, whether it holds the text, and how many bytes were read to tell."""
    if not text:
        yield from ((match, True, 0) for match in matches)
        return
    wanted = TextQuery(text)
    while matches:
        rows = texts(store, tenant, [match.record.id for match in matches])
        for match, (_, given, output) in zip(matches, rows, strict=False):
            error = match.record.error and to_text(match.record.error)
            parts = [part for part in (given, output, error) if part]
            yield match, any(map(wanted.matches, parts)), sum(map(len, parts))
        matches = matches[len(rows) :]


def texts(store: Store, tenant: str, ids: Sequence[str]) -> list[list[Any]]:
    return list(store.run("read_firings", store.keys(tenant), ids=ids, bytes=2 * MIB))


def failed_lately(store: Store, tenant: str, now: Millis) -> int:
    """How many failed in the last 24 hours, to the minute."""
    minutes = range((now - DAY) // MINUTE + 1, now // MINUTE + 1)
    counted = store.call("HGETALL", store.keys(tenant)["activity"])
    return sum(int(counted.get(f"failed:{minute}", 0)) for minute in minutes)


def being_attempted(store: Store, tenant: str, most: int) -> list[FiringRecord]:
    """Those that are claimed or wait to be tried again, the longest wait first."""
    ids = store.call("ZRANGE", store.keys(tenant)["attempts"], 0, most - 1, "REV")
    return records(store, tenant, ids) if ids else []


class Counts(NamedTuple):
    """Each by target."""

    due: Counter[str]
    """The queued firings that wait only for the target. Its limit is on these."""
    queued: Counter[str]
    with_slot: Counter[str]


def counts(store: Store, tenant: str) -> Counts:
    due, waiting, slots = (
        Counter({target: int(count) for target, count in store.call("HGETALL", key).items()})
        for key in map(store.keys(tenant).__getitem__, ("queued", "waiting", "slots"))
    )
    return Counts(due, due + waiting, slots)


def count_unfinished(store: Store, tenant: str, trigger_uid: str) -> int:
    """The trigger's queued, started and dead firings that an event could cancel."""
    span = f"[{trigger_uid}:", f"({trigger_uid};"
    return int(store.call("ZLEXCOUNT", store.keys(tenant)["unfinished"], *span))
