"""What happens when a deadman's wait ends: its tenant is served, dispatcher or no dispatcher."""

import time
from concurrent.futures import ThreadPoolExecutor

from tocsin.model.errors import UnavailableError
from tocsin.model.time import SECOND, Millis
from tocsin.service.context import Tocsin
from tocsin.service.pipeline import launch
from tocsin.service.pipeline.decide import WAIT_FOR_PRIORITY, decide_batch
from tocsin.store.decide import scopes
from tocsin.targets.failure import TargetError

_AT_ONCE = 16


def wake(tocsin: Tocsin, tenant: str, scope: str, until: Millis, seconds: float) -> None:
    """A wait left over from a trigger that was deleted, paused or edited finds nothing to do."""
    began = time.monotonic()
    _decide(tocsin, tenant, stop_at=began + seconds / 3)
    scopes.rearm_waits(tocsin.store, tenant, [scope], ended=until)

    with ThreadPoolExecutor(_AT_ONCE) as threads:
        next_in, errors = 0, list[TargetError]()
        while next_in == 0 and time.monotonic() - began < seconds:
            starts, next_in = launch.claim(tocsin, tenant, _AT_ONCE)
            if failed := list(filter(None, threads.map(lambda start: start(), starts))):
                # One that is dead has emitted `firing.dead`, whose trigger may page in its place.
                _decide(tocsin, tenant, stop_at=began + seconds / 3)
                next_in, errors = 0, errors + failed
    if any(error.kind in ("passing", "throttled") for error in errors):
        # If the dispatcher is down, only the wait's own retries will come back for these.
        raise UnavailableError("Some starts failed, and are to be tried again.")


def _decide(tocsin: Tocsin, tenant: str, stop_at: float) -> None:
    while (delay := decide_batch(tocsin, tenant)) in (0, WAIT_FOR_PRIORITY):
        if time.monotonic() > stop_at:
            break
        time.sleep(delay / SECOND)
