"""The stages' state: reading it, and putting changes in the form that the scripts write."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from tocsin.engine.state import Address, Found
from tocsin.model.json import decode, to_text
from tocsin.model.records import Slot
from tocsin.model.settings import MIB
from tocsin.model.time import Millis
from tocsin.store.connection import Store

_MOST_TIMERS = 1_000


@dataclass
class ScopeWrite:
    name: str
    has_wait: bool = False
    is_dropped: bool = False
    removed: list[str] = field(default_factory=list)
    values: list[str] = field(default_factory=list)
    times: list[Millis | str] = field(default_factory=list)


def writes_for(changes: Mapping[Address, Slot | None], waited: Collection[str]) -> list[ScopeWrite]:
    writes: dict[str, ScopeWrite] = {}
    for (scope, key), slot in changes.items():
        if scope not in writes:
            writes[scope] = ScopeWrite(scope, has_wait=scope in waited)
        if slot is None:
            writes[scope].removed.append(key)
        else:
            writes[scope].values += key, to_text(slot.value)
            writes[scope].times += slot.due, key
    return list(writes.values())


def fetch(store: Store, tenant: str, addresses: list[Address]) -> Found:
    wanted = defaultdict(list)
    for scope, key in addresses:
        wanted[scope].append(key)
    return _read(store, tenant, list(wanted), scopes=[{"keys": keys} for keys in wanted.values()])[
        0
    ]


def fetch_due(
    store: Store, tenant: str, names: list[str], before: Millis
) -> tuple[Found, Millis | None]:
    """Some of the slots that are due, and the time of the earliest that was left out."""
    each = max(2, _MOST_TIMERS // len(names))
    scopes: list[dict[str, str]] = [{} for _ in names]
    return _read(store, tenant, names, scopes=scopes, before=before, each=each, bytes=4 * MIB)


def _read(store: Store, tenant: str, names: list[str], **args: Any) -> tuple[Found, Millis | None]:
    keys = store.keys(tenant)
    replies, left_out = store.run("read_state", keys, keys.of_scopes(names), **args)
    slots, sizes = {}, {}
    for scope, (size, found) in zip(names, replies, strict=True):
        sizes[scope] = size
        slots.update({(scope, key): Slot(due, decode(value)) for key, due, value in found})
    return Found(slots, sizes), left_out


def soonest(store: Store, tenant: str, scope: str, skip: int, limit: int) -> tuple[list[Slot], int]:
    """A page of a scope's slots, and how many it has."""
    names = store.call("ZRANGE", store.keys(tenant).times(scope), skip, skip + limit - 1)
    found = fetch(store, tenant, [(scope, name) for name in names or [""]])
    slots = [found.slots[scope, name] for name in names if (scope, name) in found.slots]
    return slots, found.sizes[scope]


def rearm_waits(store: Store, tenant: str, names: list[str], ended: Millis | None = None) -> None:
    keys = store.keys(tenant)
    scopes = [{"name": name} for name in names]
    store.run("rearm_wait", keys, keys.of_scopes(names), scopes=scopes, ended=ended)
