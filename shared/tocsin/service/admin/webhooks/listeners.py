"""What deleting a webhook does to the triggers that listen to it."""

from secrets import token_hex

from msgspec.structs import replace

from tocsin.service.admin.pending_work import refuse_losses
from tocsin.service.admin.triggers import losses, pausing
from tocsin.service.context import Tocsin
from tocsin.service.definitions.stored_triggers import compile_if_readable, spec_of
from tocsin.service.definitions.turning_off import announce_disabled
from tocsin.store.definitions import TRIGGERS, Change


def pause_listeners(
    tocsin: Tocsin, change: Change, webhook: str, *, drop_pending: bool
) -> list[str]:
    """Returns the pending work that is lost."""
    records = {
        name: record
        for name, record in TRIGGERS.all(change.store, change.tenant).items()
        if webhook in spec_of(name, record).webhooks()
    }
    compiled = {name: compile_if_readable(record) for name, record in records.items()}
    lost = losses.of_deleting_webhook(tocsin, change, webhook, filter(None, compiled.values()))
    refuse_losses(lost, drop_pending=drop_pending)

    reason = f"its webhook {webhook} was deleted"
    for name, before in records.items():
        after = replace(before, spec=before.spec | {"is_active": False}, updated_at=change.now)
        for part in losses.answered_through(webhook, one) if (one := compiled[name]) else ():
            change.drop_scope(part.scope)
            after.scopes = after.scopes | {part.scope_name: token_hex(8)}
            after.unseeded = [*after.unseeded, part.scope_name]
        if pausing.is_active(before):
            after.disabled_reason = reason
            announce_disabled(change, name, reason)
        pausing.plan(change, name, before, after)
        change.put(TRIGGERS, name, after)
    return lost
