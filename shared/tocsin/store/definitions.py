"""Triggers, targets, webhooks, custom types and API keys.

A tenant's definitions have one version. A change reads what it needs and is written only if that
version still stands, so checks that span several definitions need no locks.
"""

import random
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from secrets import token_hex
from typing import Generic, TypeVar

import msgspec

from tocsin.engine.state import Address
from tocsin.model import position
from tocsin.model.errors import UnavailableError
from tocsin.model.json import JsonObject, to_text
from tocsin.model.position import Position
from tocsin.model.records import Definition, SecretRecord, Slot, TriggerRecord
from tocsin.model.time import Millis
from tocsin.store.connection import Store
from tocsin.store.scopes import ScopeWrite, writes_for

Record = TypeVar("Record", bound=Definition)
Result = TypeVar("Result")

_PATIENCE_SECONDS = 10


@dataclass(frozen=True)
class Table(Generic[Record]):
    name: str
    record: type[Record]

    def decode(self, text: str) -> Record:
        return msgspec.json.decode(text, type=self.record)

    def get(self, store: Store, tenant: str, name: str) -> Record | None:
        text = store.call("HGET", store.keys(tenant)[self.name], name)
        return self.decode(text) if text else None

    def texts(self, store: Store, tenant: str) -> dict[str, str]:
        """Undecoded, so that a caller can tell which ones it has seen before."""
        texts: dict[str, str] = store.call("HGETALL", store.keys(tenant)[self.name])
        return texts

    def all(self, store: Store, tenant: str) -> dict[str, Record]:
        """By name."""
        return {name: self.decode(text) for name, text in sorted(self.texts(store, tenant).items())}

    def count(self, store: Store, tenant: str) -> int:
        return int(store.call("HLEN", store.keys(tenant)[self.name]))


class _Triggers(Table[TriggerRecord]):
    def decode(self, text: str) -> TriggerRecord:
        try:
            return super().decode(text)
        except msgspec.DecodeError:
            # One damaged record must not stop the rest. This one will not compile, and says so.
            return TriggerRecord(spec={"damaged": text}, uid="", created_at=0, updated_at=0)


TRIGGERS = _Triggers("triggers", TriggerRecord)
TARGETS = Table("targets", Definition)
WEBHOOKS = Table("webhooks", SecretRecord)
TYPES = Table("types", Definition)
API_KEYS = Table("api_keys", SecretRecord)


@dataclass
class Change:
    """Writes that take effect together, or not at all."""

    version: str
    now: Millis
    events: list[JsonObject] = field(default_factory=list)
    writes: list[tuple[str, str, str | None]] = field(default_factory=list)
    scopes: list[ScopeWrite] = field(default_factory=list)
    restarted: list[str] = field(default_factory=list)
    changed_targets: list[str] = field(default_factory=list)
    unobserved: list[str] = field(default_factory=list)

    def put(self, table: Table[Record], name: str, record: Record | None) -> None:
        self.writes.append((table.name, name, None if record is None else to_text(record)))

    def put_target(self, name: str, record: Definition | None) -> None:
        self.put(TARGETS, name, record)
        spec = record.spec if record else {}
        given = {"limit": spec.get("max_concurrency"), "arn": spec.get("arn")}
        rules = {rule: value for rule, value in given.items() if value}
        self.writes.append(("target_rules", name, to_text(rules) if rules else None))
        self.changed_targets.append(name)

    def restart_trigger(self, name: str) -> None:
        """It sees only the events that arrive after this change."""
        self.restarted.append(name)

    def delete_trigger(self, name: str, uid: str) -> None:
        self.put(TRIGGERS, name, None)
        self.writes += [
            ("since", name, None),
            ("last_fired", uid, None),
            ("last_errors", uid, None),
        ]

    def delete_webhook(self, name: str) -> None:
        self.put(WEBHOOKS, name, None)
        self.writes += [("last_deliveries", name, None), ("last_rejections", name, None)]

    def set_claim(self, claim: str, owner: str | None) -> None:
        """A claim is something that only one trigger may have, such as its `key`."""
        self.writes.append(("claims", claim, owner))

    def forget_sample(self, name: str) -> None:
        self.writes.append(("samples", name, None))

    def forget_observed(self, name: str) -> None:
        self.forget_sample(name)
        self.unobserved.append(name)

    def drop_scope(self, scope: str) -> None:
        self.scopes.append(ScopeWrite(scope, is_dropped=True))

    def set_state(self, slots: Mapping[Address, Slot | None], *, has_wait: bool) -> None:
        self.scopes += writes_for(slots, [scope for scope, _ in slots] if has_wait else [])


def change(
    store: Store,
    tenant: str,
    plan: Callable[[Change], Result],
    *,
    dry_run: bool = False,
    turn: str | None = None,
) -> Result:
    """Run `plan` and write what it planned. It is run again if another change came between."""
    keys = store.keys(tenant)
    give_up_at = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < give_up_at:
        version, now = store.run("definitions_version", keys)
        planned = Change(version, now)
        result = plan(planned)
        if (
            dry_run
            or not (planned.writes or planned.scopes)
            or _write(store, tenant, planned, turn)
        ):
            return result
        time.sleep(random.uniform(0.001, 0.02))
    raise UnavailableError("Too many changes are being made to this tenant at once.")


def _write(store: Store, tenant: str, planned: Change, turn: str | None) -> bool:
    keys = store.keys(tenant)
    extra_keys = keys.of_scopes([write.name for write in planned.scopes])
    hashes = sorted({name for name, _, _ in planned.writes})
    index = {name: len(extra_keys) + rank for rank, name in enumerate(hashes, start=1)}
    return bool(
        store.run(
            "define",
            keys,
            [*extra_keys, *(keys[name] for name in hashes)],
            version=planned.version,
            turn=turn,
            new_version=token_hex(8),
            writes=[(index[name], entry, value) for name, entry, value in planned.writes],
            scopes=planned.scopes,
            restarted=planned.restarted,
            changed_targets=planned.changed_targets,
            unobserved=planned.unobserved,
            events=list(map(to_text, planned.events)),
        )
    )


def version(store: Store, tenant: str) -> str:
    return str(store.run("definitions_version", store.keys(tenant))[0])


def claim_owner(store: Store, tenant: str, claim: str) -> str | None:
    owner: str | None = store.call("HGET", store.keys(tenant)["claims"], claim)
    return owner


def start_of(store: Store, tenant: str, trigger: str) -> Position:
    """The last event that came too early for the trigger."""
    return store.call("HGET", store.keys(tenant)["since"], trigger) or position.START


def rule_texts(store: Store, tenant: str) -> list[dict[str, str]]:
    """By name: the triggers, where in the log each starts, and the targets."""
    tables = store.run("read_rules", store.keys(tenant))
    return [dict(zip(flat[::2], flat[1::2], strict=True)) for flat in tables]


def last_runs(
    store: Store, tenant: str, uids: Sequence[str]
) -> list[tuple[Millis | None, str | None]]:
    """For each trigger, when it last fired, and the error if that went wrong."""
    if not uids:
        return []
    keys = store.keys(tenant)
    times, errors = (
        store.call("HMGET", keys[name], *uids) for name in ("last_fired", "last_errors")
    )
    return [(int(at) if at else None, error) for at, error in zip(times, errors, strict=True)]
