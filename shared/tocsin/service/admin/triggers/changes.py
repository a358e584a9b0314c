"""Creating, changing and deleting triggers."""

from collections.abc import Sequence
from secrets import token_hex
from typing import NamedTuple

from msgspec import UNSET
from msgspec.structs import replace

from tocsin.engine.reading import compile_noting, read_noting
from tocsin.engine.reserving import key_token
from tocsin.engine.rule_errors import Mistakes
from tocsin.engine.slips import refuse_new_slips
from tocsin.model.errors import ConflictError
from tocsin.model.json import JsonObject, canonical
from tocsin.model.records import TriggerRecord
from tocsin.model.trigger import Trigger
from tocsin.service.admin.edits import Edit
from tocsin.service.admin.pending_work import decide_backlog, refuse_losses
from tocsin.service.admin.targets.access import check_may_save
from tocsin.service.admin.triggers import exclusive, losses, made_firings, pausing
from tocsin.service.admin.triggers.carry_over import CarryOver, returns_to_default
from tocsin.service.admin.triggers.checks import Assumed, check_surroundings
from tocsin.service.admin.triggers.mending import as_if_readable
from tocsin.service.context import Tocsin
from tocsin.service.definitions.stored_triggers import compile_if_readable, find, spec_of
from tocsin.store import definitions
from tocsin.store.definitions import TRIGGERS, Change, behind, versions


class Saved(NamedTuple):
    name: str
    record: TriggerRecord
    is_new: bool
    effects: Sequence[str] = ()
    """What it does to pending work, and whatever else its author may not expect."""
    warnings: Sequence[str] = ()


class _Request(NamedTuple):
    """What a save goes by, beside the trigger's fields."""

    assumed: Assumed
    drop_pending: bool = False
    uid: str | None = None
    """That of the deleted trigger that it brings back."""


def create(tocsin: Tocsin, tenant: str, fields: JsonObject, *, dry_run: bool = False) -> Saved:

    def plan(change: Change) -> Saved:
        mistakes = Mistakes()
        spec = read_noting(fields, tocsin.settings.limits, mistakes)
        token = key_token(spec.key) if spec.key and not mistakes.problems else None
        if token and (owner := definitions.reserved_by(tocsin.store, tenant, token)):
            return Saved(owner, find(tocsin, tenant, owner), is_new=False)
        is_taken = TRIGGERS.get(tocsin.store, tenant, spec.name) is not None
        saved = _plan_save(tocsin, change, spec, mistakes, None, _Request(Assumed(dry_run)))
        if is_taken:
            raise ConflictError(f"There is already a trigger named {spec.name}.")
        return saved

    return definitions.change(tocsin.store, tenant, plan, dry_run=dry_run)


def update(
    tocsin: Tocsin,
    tenant: str,
    name: str,
    edit: Edit,
    if_dry_run: Assumed | None = None,
    restored_uid: str | None = None,
) -> Saved:
    assumed = (if_dry_run or Assumed(webhooks_exist=True)) if edit.dry_run else Assumed()
    request = _Request(assumed, edit.drop_pending, restored_uid)

    def plan(change: Change) -> Saved:
        before = (
            TRIGGERS.get(tocsin.store, tenant, name) if edit.replace else find(tocsin, tenant, name)
        )
        mistakes = Mistakes()
        fields = edit.fields("name", name, before and _without_implied_type(name, before))
        spec = read_noting(fields, tocsin.settings.limits, mistakes)
        if before is None:
            return _plan_save(tocsin, change, spec, mistakes, None, request)
        if not mistakes.problems and _is_same(before, spec):
            return Saved(name, before, is_new=False)
        saved = _plan_save(tocsin, change, spec, mistakes, before, request)
        effects = [*saved.effects, *returns_to_default(spec_of(name, before), spec, edit.sent)]
        return saved._replace(effects=effects)

    return definitions.change(tocsin.store, tenant, plan, dry_run=edit.dry_run)


def delete(tocsin: Tocsin, tenant: str, name: str, *, dry_run: bool = False) -> list[str]:
    """Returns what it does to pending work."""

    def plan(change: Change) -> list[str]:
        record = find(tocsin, tenant, name)
        undecided = decide_backlog(tocsin, change) if dry_run else []
        change.delete_trigger(name, record.uid)
        for token in record.reserved:
            change.reserve(token, None)
        effects = CarryOver(change, record, compile_if_readable(record), None).effects
        return undecided + effects + made_firings.plan_delete(change, name, record, dry_run=dry_run)

    return definitions.change(tocsin.store, tenant, plan, dry_run=dry_run)


def _is_same(before: TriggerRecord, after: Trigger) -> bool:
    """As JSON, in which 1 is neither 1.0 nor true."""
    return canonical(before.spec) == canonical(after.model_dump(mode="json"))


def _deleted_uid(change: Change, spec: Trigger) -> str | None:
    """To save a deleted trigger as it once was restores it, as a rollback does."""
    on = {"is_active": True}
    wanted = canonical(spec.model_dump(mode="json") | on)
    kept = versions.read(change.store, change.tenant, spec.name, None)
    return next((one.uid for one in kept if canonical(one.spec | on) == wanted), None)


def _without_implied_type(name: str, record: TriggerRecord) -> TriggerRecord:
    """Or a schedule whose config is cleared would go on to fire for every other schedule."""
    is_implied = spec_of(name, record).own_event_type is not None
    return replace(record, spec=record.spec | {"event_type": None}) if is_implied else record


def _plan_save(
    tocsin: Tocsin,
    change: Change,
    spec: Trigger,
    mistakes: Mistakes,
    before: TriggerRecord | None,
    request: _Request,
) -> Saved:
    old_scopes = before.scopes if before else {}
    earlier = compile_if_readable(before) if before else None
    trigger = compile_noting(spec, mistakes, old_scopes)
    refuse_new_slips(spec, trigger, earlier, mistakes)
    check_surroundings(
        tocsin, change, spec, earlier.spec if earlier else None, request.assumed, mistakes
    )
    mistakes.raise_any()
    is_trusted = check_may_save(tocsin, change.tenant, spec, before)
    assert trigger

    if before and not earlier:
        earlier = as_if_readable(before, spec)
    lost = losses.of_edit(tocsin, change, earlier, trigger) if earlier else []
    refuse_losses(lost, drop_pending=request.drop_pending)
    carried = CarryOver(change, before, earlier, trigger)
    change.afterwards.append(carried.retime)
    record = TriggerRecord(
        spec=spec.model_dump(mode="json"),
        uid=before.uid if before else request.uid or _deleted_uid(change, spec) or token_hex(8),
        scopes=carried.scopes,
        unseeded=carried.unseeded,
        reserved=exclusive.reserve(
            change, trigger, before, earlier, alone=request.assumed.is_alone
        ),
        created_at=before.created_at if before else change.now,
        updated_at=change.now,
        missed_until=before.missed_until if before else 0,
        is_trusted=is_trusted or UNSET,
    )
    if before and not spec.is_active:
        record.disabled_reason = before.disabled_reason
    if behind.read(change.store, change.tenant, [spec.name]):
        change.suspend_timers(record.scopes.values())
    pausing.plan(change, spec.name, before, record)
    effects = made_firings.plan_edit(change, record.uid, earlier.spec, spec) if earlier else []
    warnings = list(losses.narrowed(change, earlier, trigger)) if earlier and not lost else []
    change.put(TRIGGERS, spec.name, record)
    effects = list(dict.fromkeys([*lost, *carried.effects, *effects]))
    return Saved(spec.name, record, before is None, effects, warnings)
