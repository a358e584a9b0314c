"""What an edit does with a trigger's state, and the sentences that say so.

Each part keeps its state under a scope, a name that is never used twice. To drop the state is to
give the part a new scope.
"""

import time
from collections.abc import Iterator
from secrets import token_hex

from tocsin.engine.own_events import timer_position
from tocsin.engine.parts import AfterEdit, Listener, Part
from tocsin.engine.trigger import CompiledTrigger
from tocsin.engine.watchers.deadman import STORED_AFTER, Deadman
from tocsin.model import position
from tocsin.model.base import Model
from tocsin.model.json import Json, to_text
from tocsin.model.records import TriggerRecord
from tocsin.model.time import Millis
from tocsin.store import log
from tocsin.store.decide import scopes
from tocsin.store.decide.scopes import ScopeWrite
from tocsin.store.definitions import Change

_SECONDS_FOR_RETIMING = 15


def parts_at_risk(earlier: CompiledTrigger, later: CompiledTrigger) -> list[Part]:
    """Those whose pending work the edit drops. To remove a threshold only stops it counting."""
    new_parts = {part.scope_name: part for part in later.parts}

    def is_dropped(old: Part) -> bool:
        new = new_parts.get(old.scope_name)
        return new.after_edit(old) is AfterEdit.DROPPED if new else isinstance(old, Listener)

    return list(filter(is_dropped, earlier.pending_parts(with_counts=True)))


class CarryOver:
    """Plans it into `change`. `later` is `None` for a delete, and `earlier` for a new trigger."""

    def __init__(
        self,
        change: Change,
        before: TriggerRecord | None,
        earlier: CompiledTrigger | None,
        later: CompiledTrigger | None,
    ) -> None:
        self.scopes: dict[str, str] = {}
        self.unseeded: list[str] = []
        self.effects: list[str] = []
        self._change = change
        self._retimed: list[tuple[Part, Part]] = []
        old_scopes, was_unseeded = (before.scopes, before.unseeded) if before else ({}, [])
        old_parts = {part.scope_name: part for part in earlier.scopes.values()} if earlier else {}
        sizes = scopes.sizes(change.store, change.tenant, list(old_scopes.values()))

        for part in later.parts if later else ():
            if later and (name := part.scope_name):
                starts_afresh = self._plan(part, old_parts.get(name), sizes)
                if starts_afresh or name in was_unseeded:
                    self._seed(part, is_active=later.is_active)
        for name, scope in old_scopes.items():
            if self.scopes.get(name) != scope:
                change.drop_scope(scope)
                if name in old_parts and (what := old_parts[name].counted(sizes[scope])):
                    self.effects.append(f"drops {what}")

    def retime(self) -> None:
        """Once the edit is saved. A timer that this does not reach is moved when it comes due."""
        store, tenant = self._change.store, self._change.tenant
        stop_at = time.monotonic() + _SECONDS_FOR_RETIMING
        for part, earlier in self._retimed:
            for some in scopes.every(store, tenant, earlier.scope):
                moves = {key: (entry.due, part.lasts_until(entry)) for key, entry in some.items()}
                scopes.move_timers(store, tenant, earlier.scope, moves, has_wait=part.has_wait)
                if time.monotonic() > stop_at:
                    return

    def _plan(self, part: Part, earlier: Part | None, sizes: dict[str, int]) -> bool:
        """Returns whether the part needs its first timers."""
        after_edit = part.after_edit(earlier) if earlier else AfterEdit.DROPPED
        if earlier is None or after_edit is AfterEdit.DROPPED:
            self.scopes[part.scope_name] = token_hex(8)
            return True
        self.scopes[part.scope_name] = earlier.scope
        if after_edit is AfterEdit.RETIMED:
            self._retimed.append((part, earlier))
            self._note_lapsing(earlier, part.shortened_by(earlier))
        elif after_edit is AfterEdit.DUE_NOW:
            self._change.scopes.append(ScopeWrite(earlier.scope, is_due_now=True))
            if what := earlier.counted(sizes[earlier.scope]):
                self.effects.append(f"fires {what} now")
        return not (sizes[earlier.scope] or earlier.seeds(self._change.now))

    def _seed(self, part: Part, *, is_active: bool) -> None:
        seeds, scope = part.seeds(self._change.now), self.scopes[part.scope_name]
        if is_active:
            for entry in seeds.values() if isinstance(part, Deadman) else ():
                entry.value[STORED_AFTER] = self._end_of_log()
            entries = {(scope, key): entry for key, entry in seeds.items()}
            self._change.set_state(entries, has_wait=part.has_wait)
        elif seeds:
            self.unseeded.append(part.scope_name)

    def _end_of_log(self) -> tuple[int, int]:
        """An alarm that is overdue has its place before now, and no position yet."""
        last = log.last_position(self._change.store, self._change.tenant)
        return max(map(position.order, (last, timer_position(self._change.now - 1))))

    def _note_lapsing(self, earlier: Part, sooner: Millis) -> None:
        change = self._change
        if sooner > 0:
            count = scopes.count_due(
                change.store, change.tenant, earlier.scope, change.now + sooner
            )
            if what := earlier.counted(count):
                self.effects.append(
                    f"drops the events of {what} that are older than the new window"
                )


def returns_to_default(before: Model, after: Model, sent: Json, within: str = "") -> Iterator[str]:
    """An edit replaces a top-level field whole, which is easily taken for a merge."""
    for name, field in type(after).model_fields.items():
        label = field.alias or name
        old, new = getattr(before, name), getattr(after, name)
        if isinstance(old, Model) and isinstance(new, Model) and sent.get(label):
            yield from returns_to_default(old, new, sent[label], f"{within}{label}.")
        elif within and old != new and label not in sent:
            yield (
                f"{within}{label}: was left out, so it returns to its default, {_shown(new)} "
                f"(it was {_shown(old)})"
            )


def _shown(value: object) -> str:
    text = to_text(value.model_dump(exclude_none=True) if isinstance(value, Model) else value)
    text = value if isinstance(value, str) else text
    return text if len(text) <= 100 else f"{text[:100]}…"
