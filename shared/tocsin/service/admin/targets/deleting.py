"""Deleting a target's settings. That neither ends a hold nor drops pending work unasked."""

from collections.abc import Mapping

from tocsin.model.access import Caller
from tocsin.model.errors import ForbiddenError, NotFoundError
from tocsin.model.records import TriggerRecord
from tocsin.model.target_record import TargetRecord
from tocsin.service.admin.pending_work import decide_backlog, refuse_losses
from tocsin.service.admin.targets.changes import announce
from tocsin.service.admin.targets.stranding import stranded
from tocsin.service.admin.targets.types import is_operators, triggers_by_target
from tocsin.service.context import Tocsin
from tocsin.store import definitions
from tocsin.store.definitions import TARGETS, Change
from tocsin.store.outbox import bulk_changes, firings


def delete(
    tocsin: Tocsin, caller: Caller, name: str, *, drop_pending: bool, dry_run: bool = False
) -> list[str]:
    """Returns the pending work that goes with it."""

    def plan(change: Change) -> list[str]:
        before = TARGETS.get(tocsin.store, caller.tenant, name)
        if before is None:
            raise NotFoundError(f"The target {name} has no settings.")
        if before.arn and not caller.is_operator:
            raise ForbiddenError("Only the operator may delete a target that is bound to an ARN.")
        if is_operators(before.stated_type) and not caller.is_operator:
            raise ForbiddenError(f"Only the operator may delete a {before.stated_type} target.")
        triggers = triggers_by_target(tocsin, caller.tenant).get(name, {})
        is_held, leads_elsewhere = before.spec.get("is_paused"), _leads_elsewhere(before, triggers)
        losses = []
        if is_held or leads_elsewhere:
            losses += decide_backlog(tocsin, change)
            if queued := firings.counts(tocsin.store, caller.tenant).queued[name]:
                losses.append(f"cancels {queued:,} queued firing{'s' * (queued != 1)}")
                change.bulk_changes.append(bulk_changes.target_deleted(name))
            losses += stranded(change, triggers, with_counts=True) if leads_elsewhere else ()
            refuse_losses(losses, drop_pending=drop_pending)
        change.put_target(name, None)
        if is_held and triggers:
            change.keep_hold(name)
        announce(change, "definition.deleted", before.spec)
        return losses

    return definitions.change(tocsin.store, caller.tenant, plan, dry_run=dry_run)


def _leads_elsewhere(record: TargetRecord, triggers: Mapping[str, TriggerRecord]) -> bool:
    """Without settings, a name leads to the workflow or function that its trigger says."""
    types = {one.spec.get("target_type", "workflow") for one in triggers.values()} or {"workflow"}
    if record.stated_type in ("workflow", "function"):
        return bool(record.arn) or types != {record.stated_type}
    return record.stated_type is not None
