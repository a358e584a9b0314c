"""Reading firings back."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec

from tocsin.model.json import Json, decode
from tocsin.model.records import FiringRecord
from tocsin.model.settings import MIB
from tocsin.store.connection import Store

_STRETCH = 1_000

decode_firing = msgspec.json.Decoder(FiringRecord).decode


class StoredFiring(NamedTuple):
    record: FiringRecord
    input: Json
    output: Json


def record(store: Store, tenant: str, firing_id: str) -> FiringRecord | None:
    return next(iter(records(store, tenant, [firing_id])), None)


def records(store: Store, tenant: str, ids: Sequence[str]) -> list[FiringRecord]:
    texts = store.call("HMGET", store.keys(tenant)["firings"], *ids)
    return [decode_firing(text) for text in texts if text]


def exists(store: Store, tenant: str, firing_id: str) -> bool:
    return bool(store.call("HEXISTS", store.keys(tenant)["firings"], firing_id))


def read(store: Store, tenant: str, ids: Sequence[str]) -> list[StoredFiring | None]:
    """As many of the first as fit in one answer. `None` for one that is not kept."""
    rows = store.run("read_firings", store.keys(tenant), ids=ids, bytes=2 * MIB)
    return [
        StoredFiring(decode_firing(text), decode(given), decode(output or "null")) if text else None
        for text, given, output in rows
    ]


def find(
    store: Store, tenant: str, wanted: dict[str, str], before: str | None = None
) -> Iterator[tuple[str, str]]:
    """The id and the place in the log of each firing with those fields, newest first."""
    while True:
        start = f"({before}" if before else "+inf"
        found, before = store.run(
            "find_firings", store.keys(tenant), wanted=wanted, before=start, stretch=_STRETCH
        )
        yield from found
        if before is None:
            return


def counts(store: Store, tenant: str) -> tuple[dict[str, int], dict[str, int]]:
    """For each target, how many firings are queued, and how many hold a slot."""
    keys = store.keys(tenant)
    queued, slots = (store.call("HGETALL", keys[name]).items() for name in ("queued", "slots"))
    return {name: int(n) for name, n in queued}, {name: int(n) for name, n in slots}
