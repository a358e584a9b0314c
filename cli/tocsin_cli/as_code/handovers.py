"""What a file can pass from one trigger to another, as a rename does: events, a key, a schedule.

Only one trigger may hold a key or a schedule. The API is the judge, and gives each as a token in a
trigger's `exclusive`. It is asked about one trigger at a time, so a file can clash with itself.
"""

import json
from collections.abc import Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from itertools import groupby

from more_itertools import constrained_batches

from tocsin.model.trigger import MOST_CHANGED_TOGETHER
from tocsin_cli.as_code.change import Change, of_kind
from tocsin_cli.as_code.kinds import TRIGGERS
from tocsin_cli.exits import CommandError

_MOST_BYTES = 1_000_000
_BYTES_OF_AN_ETAG = 40
_CLASHES = {
    "key": "key: is also the key of the trigger {}",
    "schedule": "schedule_config: the trigger {} has the same target, times, condition and input",
}


def clashes(held: Mapping[str, list[str]], changes: list[Change]) -> Iterator[str]:
    """Those that would stand once every change is made. `held` is by trigger, as it is now."""
    planned = {change.name: change.exclusive for change in changes}
    holders = {
        token: name
        for name, tokens in held.items()
        for token in tokens
        if token in planned.get(name, tokens)
    }
    for change in changes:
        for token in _taken(held, change):
            if (holder := holders.setdefault(token, change.name)) != change.name:
                yield f"{change.place}: {_CLASHES[token.split()[0]].format(holder)}"


def in_order(held: Mapping[str, list[str]], changes: list[Change]) -> list[Change]:
    """The same order, but with each trigger that waits for another's token moved after it."""
    triggers = of_kind(TRIGGERS, changes)
    holders = {token: change for change in triggers for token in held.get(change.name, [])}
    waits_for = {
        change: [holders[token] for token in _taken(held, change) if token in holders]
        for change in triggers
    }
    try:
        ordered = TopologicalSorter(waits_for).static_order()
        return [next(ordered) if change.kind is TRIGGERS else change for change in changes]
    except CycleError as error:
        cycle: list[Change] = error.args[1][1:]
        names = " and ".join(sorted(change.name for change in cycle))
        cause = f"{names} swap their schedules or keys; apply that in two steps"
        raise CommandError(f"{cycle[0].place}: {cause}") from error


def in_steps(changes: list[Change]) -> Iterator[list[Change]]:
    """Triggers change together, or an event between two changes could reach both or neither."""
    for kind, group in groupby(changes, lambda change: change.kind):
        run = list(group)
        if kind is TRIGGERS and any(change.before for change in run):
            yield from _as_many_as_fit(run)
        else:
            yield from ([change] for change in run)


def check_size(triggers: list[Change]) -> list[str]:
    """Refuses what may hold a rename, a split or a merge, unless it fits. Returns warnings."""
    actions = {change.action for change in triggers}
    if len(_as_many_as_fit(triggers)) <= 1 or actions in ({"create"}, {"delete"}):
        return []
    cause = f"{len(triggers):,} triggers change, and a step takes {MOST_CHANGED_TOGETHER} or 1 MB"
    if actions == {"update"}:
        return [f"{cause}, so they change in several steps"]
    raise CommandError(f"{cause}; apply it in parts, with both sides of a rename in the same part")


def _as_many_as_fit(changes: list[Change]) -> list[list[Change]]:
    def size(change: Change) -> int:
        return len(json.dumps([change.name, change.name, change.body()])) + _BYTES_OF_AN_ETAG

    steps = constrained_batches(changes, _MOST_BYTES, MOST_CHANGED_TOGETHER, size, strict=False)
    return list(map(list, steps))


def _taken(held: Mapping[str, list[str]], change: Change) -> list[str]:
    return [token for token in change.exclusive if token not in held.get(change.name, [])]
