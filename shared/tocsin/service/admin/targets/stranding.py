"""The pending work that would end with no target to start."""

from collections.abc import Iterator, Mapping

from tocsin.model.records import TriggerRecord
from tocsin.service.admin.pending_work import held_by
from tocsin.service.definitions.stored_triggers import compile_if_readable
from tocsin.store.definitions import Change


def stranded(
    change: Change, triggers: Mapping[str, TriggerRecord], *, with_counts: bool
) -> Iterator[str]:
    """Decide the backlog first. An inactive target uses up no count, so that is no loss there."""
    for name, record in triggers.items():
        trigger = compile_if_readable(record)
        parts = trigger.pending_parts(with_counts=with_counts) if trigger else []
        for what in held_by(change, parts):
            yield f"leaves {what} without their target (trigger {name})"
