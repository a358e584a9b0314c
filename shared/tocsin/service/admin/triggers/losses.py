"""The pending work that a change drops, or cuts off from the events that answer or cancel it."""

from collections.abc import Iterable, Iterator

from tocsin.engine.keys import Key
from tocsin.engine.parts import Listener, Part
from tocsin.engine.selectors import CompiledSelector
from tocsin.engine.stages.debounce import HeldBatches
from tocsin.engine.trigger import CompiledTrigger
from tocsin.engine.watchers.cancel import CancelOn
from tocsin.engine.watchers.deadman import Deadman
from tocsin.engine.watchers.join import Join
from tocsin.model.records import TriggerRecord
from tocsin.model.trigger import Trigger
from tocsin.service.admin.pending_work import decide_backlog, held_by
from tocsin.service.admin.triggers import made_firings
from tocsin.service.admin.triggers.carry_over import parts_at_risk
from tocsin.service.context import Tocsin
from tocsin.service.definitions.stored_triggers import compile_if_readable, target_rules
from tocsin.store.decide import scopes
from tocsin.store.definitions import Change
from tocsin.store.outbox import firings


def of_edit(
    tocsin: Tocsin, change: Change, earlier: CompiledTrigger, later: CompiledTrigger
) -> list[str]:
    dropped = parts_at_risk(earlier, later)
    is_cut_off = not all(_is_still_heard(each, later) for each in _cancelling(earlier))
    is_rekeyed = _rekeys_cancellable_firings(earlier, later)
    stranded = _stranded_parts(tocsin, change, earlier, later)
    if not (dropped or stranded or is_cut_off or is_rekeyed):
        return _decide_what_it_watched(tocsin, change, earlier.spec, later.spec)
    return [
        *decide_backlog(tocsin, change),
        *(f"drops {what}" for what in held_by(change, dropped)),
        *(f"leaves {what} with a target that is not active" for what in held_by(change, stranded)),
        *(_cut_off(change, earlier, with_batches=is_cut_off) if is_cut_off or is_rekeyed else ()),
    ]


def of_deleting(change: Change, name: str, record: TriggerRecord) -> list[str]:
    """Decide the backlog first. A count is no loss, as it is none when an edit removes it."""
    trigger = compile_if_readable(record)
    if trigger is None:
        sizes = scopes.sizes(change.store, change.tenant, list(record.scopes.values()))
        held = ["state that cannot be read"] if any(sizes.values()) else []
    else:
        held = list(held_by(change, trigger.pending_parts(with_counts=False)))
        is_idle = not firings.count_unfinished(change.store, change.tenant, record.uid)
        change.without_firings += [record.uid] if is_idle else []
    return [
        *(f"drops {what}" for what in held),
        *made_firings.cancelled_by_delete(change, name, record),
    ]


def narrowed(change: Change, earlier: CompiledTrigger, later: CompiledTrigger) -> Iterator[str]:
    """Nothing is dropped, but an event that was awaited may no longer count."""
    new = {each.within: each.spec for each in later.selectors}
    for listener in earlier.listeners:
        fields = [
            each.within + (name.removeprefix("event_") if each.within.endswith("_") else name)
            for each in listener.selectors
            if each.within in new and not each.within.endswith("after_")
            for name in ("source_pattern", "event_filter", "condition")
            if (rule := getattr(new[each.within], name)) and rule != getattr(each.spec, name)
        ]
        if fields and (work := " and ".join(_awaiting(change, earlier, listener))):
            yield f"{', '.join(fields)}: also applies to the events awaited by {work}"


def _awaiting(change: Change, trigger: CompiledTrigger, listener: Listener) -> list[str]:
    if isinstance(listener, CancelOn):
        return _cancellable(change, trigger, with_batches=True)
    return list(held_by(change, [listener]))


def _stranded_parts(
    tocsin: Tocsin, change: Change, earlier: CompiledTrigger, later: CompiledTrigger
) -> list[Part]:
    def is_active(spec: Trigger) -> bool:
        return target_rules(tocsin, change.tenant, spec.target).is_active

    old, new = earlier.spec, later.spec
    is_stranded = old.target != new.target and not is_active(new) and is_active(old)
    return earlier.pending_parts(with_counts=False) if is_stranded else []


def _decide_what_it_watched(
    tocsin: Tocsin, change: Change, before: Trigger, after: Trigger
) -> list[str]:
    """Judged by new settings, an answer that came in time could raise an alarm or miss its join."""
    old, new = (spec.deadman_config or spec.join_config for spec in (before, after))
    if old is None or new is None or old == new:
        return []
    undecided = decide_backlog(tocsin, change)
    is_retimed = any(
        getattr(old, name, None) != getattr(new, name, None) for name in ("hours", "schedule")
    )
    return undecided if is_retimed or new.within_seconds < old.within_seconds else []


def of_deleting_webhook(
    tocsin: Tocsin, change: Change, webhook: str, listeners: Iterable[CompiledTrigger]
) -> list[str]:
    answered = {trigger: answered_through(webhook, trigger) for trigger in listeners}
    cancelled = [
        trigger
        for trigger in answered
        if any(each.spec.webhook == webhook for each in _cancelling(trigger))
    ]
    if not (cancelled or any(answered.values())):
        return []
    losses = decide_backlog(tocsin, change)
    for trigger, parts in answered.items():
        lost = [f"drops {what}" for what in held_by(change, parts)]
        lost += _cut_off(change, trigger, with_batches=True) if trigger in cancelled else ()
        losses += [f"{loss} (trigger {trigger.name})" for loss in lost]
    return losses


def answered_through(webhook: str, trigger: CompiledTrigger) -> list[Part]:
    """The parts that wait for that webhook's deliveries. What only arms a deadline is no answer."""
    watcher, config = trigger.watcher, trigger.spec.selectors().get("deadman_config.watch_")
    if isinstance(watcher, Deadman) and config and config.webhook == webhook:
        return [watcher]
    if isinstance(watcher, Join) and any(one.spec.webhook == webhook for one in watcher.selectors):
        return [watcher]
    return []


def _cancelling(trigger: CompiledTrigger) -> Iterable[CompiledSelector]:
    cancel_on = trigger.part(CancelOn)
    return cancel_on.selectors if cancel_on else ()


def _is_still_heard(old: CompiledSelector, later: CompiledTrigger) -> bool:
    """Each of its types may have moved to a selector of its own."""
    same_key = [new for new in _cancelling(later) if new.key.normal_form == old.key.normal_form]
    types = old.spec.event_type
    return all(
        any(new.channel.includes(old.channel.named(one, old.spec.webhook)) for new in same_key)
        for one in ([types] if isinstance(types, str) else types)
    )


def _rekeys_cancellable_firings(earlier: CompiledTrigger, later: CompiledTrigger) -> bool:
    """Under `latest` and `replace`, it is a newer firing with its key that cancels one."""
    spec = earlier.spec
    displaces = spec.concurrency and spec.concurrency.excess in ("latest", "replace")
    old, new = (Key("firing_key", each.spec.firing_key).normal_form for each in (earlier, later))
    return bool(spec.cancel_on or displaces) and old != new


def _cut_off(change: Change, trigger: CompiledTrigger, *, with_batches: bool) -> Iterator[str]:
    work = _cancellable(change, trigger, with_batches=with_batches)
    return (f"cuts {what} off from cancelling events" for what in work)


def _cancellable(change: Change, trigger: CompiledTrigger, *, with_batches: bool) -> list[str]:
    batches = trigger.part(HeldBatches) if with_batches else None
    work = list(held_by(change, [batches] if batches else []))
    uid = trigger.identity.uid
    if count := firings.count_unfinished(change.store, change.tenant, uid):
        return [*work, f"{count:,} unfinished firing{'s' * (count != 1)}"]
    change.without_firings.append(uid)
    return work
