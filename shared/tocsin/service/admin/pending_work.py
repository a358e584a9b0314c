"""Nothing pending is dropped unless the user says so."""

import time
from collections.abc import Iterator, Sequence

from tocsin.engine.parts import Part
from tocsin.model import position
from tocsin.model.errors import PendingWorkError
from tocsin.model.time import SECOND
from tocsin.service.context import Tocsin
from tocsin.service.pipeline.decide import WAIT_FOR_PRIORITY, decide_batch
from tocsin.store import definitions, log
from tocsin.store.decide import scopes
from tocsin.store.definitions import Change

UNDECIDED = "may drop the work of events that are not decided yet"
"""The one loss that passes by itself."""

_SECONDS_FOR_THE_BACKLOG = 5


def refuse_losses(losses: Sequence[str], *, drop_pending: bool) -> None:
    """Each loss goes on from "This change", as "drops 2 running deadlines" does."""
    if losses and not drop_pending:
        raise PendingWorkError(losses)


def decide_backlog(tocsin: Tocsin, change: Change) -> list[str]:
    """Call it before counting pending work, or a late dispatcher would change the count.

    Returns a loss if some events that are accepted could not be decided in time.
    """
    if change.has_given_up_on_backlog:
        return [UNDECIDED]
    store, tenant = change.store, change.tenant
    stop_at = time.monotonic() + _SECONDS_FOR_THE_BACKLOG
    last = position.order(log.last_position(store, tenant))
    while True:
        with definitions.as_stored():
            delay = decide_batch(tocsin, tenant)
        cursor = position.order(log.cursor(store, tenant))
        if delay not in (0, WAIT_FOR_PRIORITY) or cursor > last or time.monotonic() > stop_at:
            change.has_given_up_on_backlog = cursor < last
            return [UNDECIDED] if cursor < last else []
        time.sleep(delay / SECOND)


def held_by(change: Change, parts: list[Part]) -> Iterator[str]:
    """In words. The change is planned again if a part that is empty fills meanwhile."""
    sizes = scopes.sizes(change.store, change.tenant, [part.scope for part in parts])
    for part in parts:
        if what := part.counted(sizes[part.scope]):
            yield what
        elif not sizes[part.scope]:
            change.empty_scopes.append(part.scope)
