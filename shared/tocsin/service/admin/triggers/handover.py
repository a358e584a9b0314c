"""Making a change to several triggers take effect at one place in the log.

An edit or a delete applies to every undecided event, but a trigger is created, paused or resumed
at the end of the log. Left so, the events between could meet half of the change.
"""

from collections import Counter

from tocsin.service.admin.pending_work import decide_backlog
from tocsin.service.context import Tocsin
from tocsin.store import definitions
from tocsin.store.definitions import TRIGGERS, Change


def hand_over(tocsin: Tocsin, change: Change) -> list[str]:
    """Call it once all is planned. Returns a loss if the backlog could not be decided."""
    changed = {name for table, name, _ in change.writes if table == TRIGGERS.name}
    switched = [name for name, times in Counter(change.pause_boundaries).items() if times == 1]
    if len(changed) < 2 or not switched:
        return []
    with definitions.as_stored():
        if not any(TRIGGERS.get(change.store, change.tenant, name) for name in changed):
            return []
    change.backdated_boundaries = switched
    return decide_backlog(tocsin, change.tenant)
