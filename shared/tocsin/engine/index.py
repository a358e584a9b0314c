"""Finds the few triggers that an event might match, however many there are.

Triggers are grouped by event type, and within a type by one field that they need to have an
exact value. A trigger with no such field is looked at for every event of its type.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple

from tocsin.engine.trigger import CompiledTrigger
from tocsin.model.json import JsonObject
from tocsin.rules.filters import Probe

Reader = Callable[[JsonObject], Iterable[Hashable]]

_MOST_GROUPS = 2_000
_BY_NAME = attrgetter("name")


class _Listener(NamedTuple):
    trigger: CompiledTrigger
    probes: tuple[Probe, ...]


class _Group(NamedTuple):
    always: list[CompiledTrigger]
    by_field: list[tuple[Reader, dict[Hashable, list[CompiledTrigger]]]]


class TriggerIndex:
    def __init__(self, triggers: Iterable[CompiledTrigger]) -> None:
        self.by_scope: dict[str, CompiledTrigger] = {}
        self.wait_scopes: set[str] = set()
        self._by_type: dict[str, list[_Listener]] = defaultdict(list)
        self._by_prefix: dict[str, list[_Listener]] = defaultdict(list)
        self._groups: dict[str, _Group] = {}
        self._shared_groups: dict[tuple[str | None, tuple[str, ...]], _Group] = {}
        for trigger in triggers:
            self._add(trigger)

    def candidates(self, event: JsonObject) -> Sequence[CompiledTrigger]:
        """In order of name."""
        found, by_field = self._groups.get(event["type"]) or self._group_for(event["type"])
        for read, by_value in by_field:
            for value in read(event):
                if value in by_value:
                    more = by_value[value]
                    found = sorted({*found, *more}, key=_BY_NAME) if found else more
        return found

    def _add(self, trigger: CompiledTrigger) -> None:
        for part in (trigger.timer, trigger.debounce):
            if part:
                self.by_scope[part.scope] = trigger
        if trigger.deadman:
            self.wait_scopes.add(trigger.deadman.scope)
        for types, probes in trigger.interests():
            for name in types.exact:
                self._by_type[name].append(_Listener(trigger, probes))
            for prefix in types.prefixes:
                self._by_prefix[prefix].append(_Listener(trigger, probes))

    def _group_for(self, event_type: str) -> _Group:
        """Types that only the same families cover share a group, so a new type costs little."""
        families = [""] + [event_type[: i + 1] for i, mark in enumerate(event_type) if mark == "."]
        prefixes = tuple(prefix for prefix in families if prefix in self._by_prefix)
        coverage = (event_type if event_type in self._by_type else None, prefixes)
        if coverage not in self._shared_groups:
            listeners = [listener for prefix in prefixes for listener in self._by_prefix[prefix]]
            self._shared_groups[coverage] = _group([*self._by_type.get(event_type, ()), *listeners])
        if len(self._groups) >= _MOST_GROUPS:
            self._groups = {}
        group = self._groups[event_type] = self._shared_groups[coverage]
        return group


def _group(listeners: list[_Listener]) -> _Group:
    variety: dict[Reader, set[Hashable]] = defaultdict(set)
    for listener in listeners:
        for probe in listener.probes:
            variety[probe.read].update(probe.values)

    always: dict[CompiledTrigger, None] = {}
    by_field: dict[Reader, dict[Hashable, list[CompiledTrigger]]] = defaultdict(dict)
    for trigger, probes in sorted(listeners, key=lambda listener: listener.trigger.name):
        if not probes:
            always[trigger] = None
            continue
        # The field with the most values among these triggers tells them apart best.
        best = max(probes, key=lambda probe: len(variety[probe.read]))
        for value in best.values:
            listed = by_field[best.read].setdefault(value, [])
            if trigger not in listed[-1:]:
                listed.append(trigger)
    return _Group(list(always), list(by_field.items()))
