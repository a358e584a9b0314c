"""Making a change to several triggers take effect at one place in the log.

An edit or a delete applies to every undecided event, but a trigger is created, paused or resumed
at the end of the log. Left so, the events between could meet half of the change. So could an event
that only some of the triggers have heard.
"""

from collections import Counter

from tocsin.service.admin.pending_work import decide_backlog
from tocsin.service.context import Tocsin
from tocsin.store import definitions, log
from tocsin.store.definitions import TRIGGERS, Change


def hand_over(tocsin: Tocsin, change: Change) -> list[str]:
    """Call it once all is planned. Returns a loss if the backlog could not be decided."""
    store, tenant = change.store, change.tenant
    changed = {name for table, name, _ in change.writes if table == TRIGGERS.name}
    with definitions.as_stored():
        if len(changed) < 2 or not any(TRIGGERS.get(store, tenant, name) for name in changed):
            return []
    change.is_between_events = True
    boundaries = Counter(change.pause_boundaries)
    change.backdated_boundaries = [name for name, count in boundaries.items() if count == 1]
    if change.backdated_boundaries or log.is_within_an_event(store, tenant):
        return decide_backlog(tocsin, change)
    return []
