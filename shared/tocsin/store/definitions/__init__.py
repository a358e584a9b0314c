"""Triggers, targets, webhooks, custom types and API keys.

A tenant's definitions have one version. A change reads what it needs and is written only if that
version still stands, so checks that span several definitions need no locks. Every change passes
through here, so this is also where it meets the limits and its actor's precondition, and where it
enters the audit log.
"""

import random
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from secrets import token_hex
from typing import Generic, TypeVar, cast

import msgspec
from msgspec.structs import astuple

from tocsin.engine.pauses import Pauses
from tocsin.engine.state import Address, Entry
from tocsin.model.audit import AuditKind
from tocsin.model.errors import ForbiddenError, UnavailableError
from tocsin.model.json import JsonObject, decode, to_text
from tocsin.model.names import ALL_TENANTS
from tocsin.model.records import Definition, SecretRecord, SourceRecord, TriggerRecord
from tocsin.model.target_record import TargetRecord
from tocsin.model.target_type import target_id
from tocsin.model.time import Millis
from tocsin.store.connection import Store
from tocsin.store.decide.scopes import ScopeWrite, writes_for
from tocsin.store.definitions import audit, versions
from tocsin.store.definitions.actor import current_actor
from tocsin.store.definitions.limits import Usage

Record = TypeVar("Record", bound=Definition)
Result = TypeVar("Result")

_PATIENCE_SECONDS = 10


@dataclass(frozen=True)
class Table(Generic[Record]):
    name: str
    record: type[Record]
    kind: AuditKind

    def decode(self, text: str) -> Record:
        return msgspec.json.decode(text, type=self.record)

    def get(self, store: Store, tenant: str, name: str) -> Record | None:
        text = _read(store, tenant, self.name, name)
        return self.decode(text) if text else None

    def texts(self, store: Store, tenant: str) -> dict[str, str]:
        """Undecoded, so that a caller can tell which ones it has seen before."""
        texts: dict[str, str] = store.call("HGETALL", store.keys(tenant)[self.name])
        if planned := _planned(tenant, self.name):
            return {name: text for name, text in (texts | planned).items() if text}
        return texts

    def all(self, store: Store, tenant: str) -> dict[str, Record]:
        """By name."""
        return {name: self.decode(text) for name, text in sorted(self.texts(store, tenant).items())}

    def names(self, store: Store, tenant: str) -> list[str]:
        if _planned(tenant, self.name):
            return sorted(self.texts(store, tenant))
        return sorted(store.call("HKEYS", store.keys(tenant)[self.name]))

    def count(self, store: Store, tenant: str) -> int:
        return int(store.call("HLEN", store.keys(tenant)[self.name]))


class _Owned(msgspec.Struct):
    """What ties a trigger to its firings and its state."""

    uid: str
    scopes: dict[str, str]


class _Triggers(Table[TriggerRecord]):
    def decode(self, text: str) -> TriggerRecord:
        try:
            return super().decode(text)
        except msgspec.DecodeError:
            # One damaged record must not stop the rest. This one will not compile, and says so.
            record = TriggerRecord(spec={"damaged": text}, uid="", created_at=0, updated_at=0)
            with suppress(msgspec.DecodeError):
                record.uid, record.scopes = astuple(msgspec.json.decode(text, type=_Owned))
            return record


TRIGGERS = _Triggers("triggers", TriggerRecord, "trigger")
TARGETS = Table("targets", TargetRecord, "target")
WEBHOOKS = Table("webhooks", SecretRecord, "webhook")
TYPES = Table("types", Definition, "type")
API_KEYS = Table("api_keys", SecretRecord, "key")
SOURCES = Table("sources", SourceRecord, "source")
SHARED_TARGETS = Table("shared_targets", Definition, "shared_target")


def refuse_if_managed(table: Table[Record], name: str, record: Record | None) -> None:
    if record and record.managed_by and not current_actor().is_operator:
        raise ForbiddenError(
            f"The {table.kind} {name} belongs to the pack {record.managed_by}. "
            "Only the operator can change it or run it."
        )


@dataclass
class Change:
    """Writes that take effect together, or not at all."""

    store: Store
    tenant: str
    version: str
    now: Millis
    usage: Usage
    events: list[JsonObject] = field(default_factory=list)
    writes: list[tuple[str, str, str | None]] = field(default_factory=list)
    scopes: list[ScopeWrite] = field(default_factory=list)
    empty_scopes: list[str] = field(default_factory=list)
    """The plan counted on these being empty, and is made again if one no longer is."""
    without_firings: list[str] = field(default_factory=list)
    """The same for the unfinished firings of the triggers with these uids."""
    pause_boundaries: list[str] = field(default_factory=list)
    """The triggers that are created, paused or resumed. One that is created paused is in twice."""
    backdated_boundaries: list[str] = field(default_factory=list)
    """Those of them for which that happens before the undecided events."""
    is_between_events: bool = False
    """The plan is made again if some triggers have heard an event, and others have yet to."""
    has_given_up_on_backlog: bool = False
    """So that a plan of many edits waits for it only once."""
    fallen_behind: list[JsonObject] = field(default_factory=list)
    revision: str | None = None
    """If it is set, the plan is made again if anything has been decided since that revision."""
    deleted_triggers: list[str] = field(default_factory=list)
    """Their uids."""
    changed_targets: list[str] = field(default_factory=list)
    unobserved: list[str] = field(default_factory=list)
    bulk_changes: list[JsonObject] = field(default_factory=list)
    audit_entries: list[audit.Entry] = field(default_factory=list)
    saved: dict[str, Definition] = field(default_factory=dict)
    version_writes: list[versions.VersionWrite] = field(default_factory=list)
    afterwards: list[Callable[[], None]] = field(default_factory=list)
    """Called once it is written. Nothing may depend on them, since the store can fail by then."""

    def put(
        self, table: Table[Record], name: str, record: Record | None, action: str | None = None
    ) -> None:
        """Once for each name. `None` deletes. A trigger's record is given its `version`."""
        old_text = _read(self.store, self.tenant, table.name, name)
        before = table.decode(old_text) if old_text else None
        edited, resealed = audit.spec_changes(before, record), audit.secret_changes(before, record)
        if edited:
            refuse_if_managed(table, name, before)
        if before and record and not record.managed_by:
            record.managed_by = before.managed_by
        if table.kind == "trigger":
            old, new = cast("tuple[TriggerRecord | None, TriggerRecord | None]", (before, record))
            self.version_writes += versions.plan(self.store, self.tenant, name, old, new)
        if edited or resealed:
            action = action or _action(before, record, is_edited=bool(edited))
            self.record(audit.Entry(action, table.kind, name, changes=edited | resealed))
        text = None if record is None else to_text(record)
        self.usage.count(table.name, old_text, text, edited)
        self.writes.append((table.name, name, text))
        if record:
            self.saved[table.name] = record

    def record(self, entry: audit.Entry) -> None:
        """For an act that changes no definition. `put` records those that do."""
        self.audit_entries.append(entry)

    def put_target(self, name: str, record: TargetRecord | None, action: str | None = None) -> None:
        self.put(TARGETS, name, record, action)
        rules = record.launch_rules() if record else {}
        self.writes.append(("target_rules", name, to_text(rules) if rules else None))
        self.changed_targets.append(name)

    def keep_hold(self, target: str) -> None:
        """After its settings are deleted. Only a release ends a hold."""
        self.writes.append(("target_rules", target, to_text({"paused": True})))

    def delete_trigger(self, name: str, uid: str) -> None:
        self.put(TRIGGERS, name, None)
        self.deleted_triggers.append(uid)
        self.writes += [
            ("pauses", name, None),
            ("behind", name, None),
            ("last_fired", uid, None),
            ("pack_triggers", uid, None),
            ("last_errors", uid, None),
            ("error_positions", uid, None),
        ]

    def delete_webhook(self, name: str) -> None:
        self.put(WEBHOOKS, name, None)
        self.writes += [("last_deliveries", name, None), ("last_rejections", name, None)]

    def reserve(self, what: str, owner: str | None) -> None:
        """For something that only one trigger may have, such as its `key`. `None` frees it."""
        self.writes.append(("reserved", what, owner))

    def forget_sample(self, name: str) -> None:
        self.writes.append(("samples", name, None))

    def forget_observed(self, name: str) -> None:
        self.forget_sample(name)
        self.unobserved.append(name)

    def drop_scope(self, scope: str) -> None:
        self.scopes.append(ScopeWrite(scope, is_dropped=True))

    def suspend_timers(self, scopes: Iterable[str]) -> None:
        self.scopes += [ScopeWrite(scope, is_suspended=True) for scope in scopes]

    def set_state(self, entries: Mapping[Address, Entry | None], *, has_wait: bool) -> None:
        self.scopes += writes_for(entries, [scope for scope, _ in entries] if has_wait else [])


def _action(before: Definition | None, after: Definition | None, *, is_edited: bool) -> str:
    if after is None:
        return "delete"
    if not is_edited:
        return "rotate"
    return current_actor().saving_is or ("update" if before else "create")


def change(
    store: Store,
    tenant: str,
    plan: Callable[[Change], Result],
    *,
    dry_run: bool = False,
    priority: str | None = None,
) -> Result:
    """Run `plan` and write what it planned. It is run again if another change came between."""
    if (joined := _joined.get()) and joined.tenant == tenant:
        return plan(joined)
    give_up_at = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < give_up_at:
        version, now, stored_bytes = store.run("open_change", store.keys(tenant))
        current_actor().precondition()
        planned = Change(store, tenant, version, now, Usage(store.limits, stored_bytes))
        result = plan(planned)
        planned.usage.check(store, tenant)
        if dry_run or not (planned.writes or planned.scopes or planned.events):
            return result
        if _write(planned, priority):
            current_actor().saved.update(planned.saved)
            with suppress(UnavailableError):
                for finish in planned.afterwards:
                    finish()
            return result
        time.sleep(random.uniform(0.001, 0.02))
    raise UnavailableError("Too many changes are being made to this tenant at once.")


def together(
    store: Store, tenant: str, plan: Callable[[Change], Result], *, dry_run: bool = False
) -> Result:
    """As `change`, and every change that `plan` makes in the tenant becomes part of this one.

    Meanwhile the tables show what has been planned so far, so each step is checked against those
    before it.
    """

    def joining(planned: Change) -> Result:
        with _joining(planned):
            return plan(planned)

    return change(store, tenant, joining, dry_run=dry_run)


def as_stored() -> AbstractContextManager[None]:
    """For work within a `together` that must neither see its plan nor join it."""
    return _joining(None)


_joined: ContextVar[Change | None] = ContextVar("joined", default=None)


@contextmanager
def _joining(planned: Change | None) -> Iterator[None]:
    token = _joined.set(planned)
    try:
        yield
    finally:
        _joined.reset(token)


def _planned(tenant: str, table: str) -> dict[str, str | None]:
    joined = _joined.get()
    writes = joined.writes if joined and joined.tenant == tenant else ()
    return {name: text for into, name, text in writes if into == table}


def _read(store: Store, tenant: str, table: str, name: str) -> str | None:
    planned = _planned(tenant, table)
    return planned[name] if name in planned else store.call("HGET", store.keys(tenant)[table], name)


def _write(planned: Change, priority: str | None) -> bool:
    store, usage = planned.store, planned.usage
    keys = store.keys(planned.tenant)
    extra_keys = keys.of_scopes([write.name for write in planned.scopes])
    hashes = sorted({name for name, _, _ in planned.writes})
    index = {name: len(extra_keys) + rank for rank, name in enumerate(hashes, start=1)}
    last_writes = {(index[name], entry): value for name, entry, value in planned.writes}
    outcome: str = store.run(
        "define" if usage.grows else "define_when_full",
        keys,
        [*extra_keys, *(keys[name] for name in hashes)],
        version=planned.version,
        priority=priority,
        new_version=token_hex(8),
        bytes=usage.total,
        refused_at_percent=usage.refused_at_percent,
        crowded_at_percent=usage.crowded_at_percent,
        writes=[(*place, value) for place, value in last_writes.items()],
        scopes=planned.scopes,
        empty_scopes=planned.empty_scopes,
        without_firings=planned.without_firings,
        pause_boundaries=planned.pause_boundaries,
        backdated_boundaries=planned.backdated_boundaries,
        is_between_events=planned.is_between_events,
        fallen_behind=planned.fallen_behind,
        revision=planned.revision,
        deleted_triggers=planned.deleted_triggers,
        changed_targets=planned.changed_targets,
        unobserved=planned.unobserved,
        events=list(map(to_text, planned.events)),
        bulk_changes=planned.bulk_changes,
        audit=audit.note(store, *planned.audit_entries),
        versions=planned.version_writes,
        limits=store.limits,
    )
    if outcome == "memory":
        raise usage.memory_refusal()
    return outcome == "written"


def version(store: Store, tenant: str) -> str:
    return store.call("HGET", store.keys(tenant)["meta"], "definitions") or ""


def is_held(store: Store, tenant: str, target: str) -> bool:
    return "paused" in decode(
        store.call("HGET", store.keys(tenant)["target_rules"], target) or "{}"
    )


def held_targets(store: Store, tenant: str) -> list[str]:
    rules = store.call("HGETALL", store.keys(tenant)["target_rules"])
    return [name for name, text in rules.items() if "paused" in decode(text)]


def shared_launch_rules(store: Store) -> dict[str, JsonObject]:
    """What `launch_rules` is for a tenant's own target, for each shared one."""
    return {
        target_id(name, "shared"): {
            "arn": record.spec["arn"],
            "type": record.spec["type"],
            "closed": not record.spec["is_public"],
        }
        for name, record in SHARED_TARGETS.all(store, ALL_TENANTS).items()
    }


def reserved_by(store: Store, tenant: str, what: str) -> str | None:
    return _read(store, tenant, "reserved", what)


def pauses_of(store: Store, tenant: str, trigger: str) -> Pauses:
    return Pauses.read(store.call("HGET", store.keys(tenant)["pauses"], trigger))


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
