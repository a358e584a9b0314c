"""The tenants that need one kind of work soon, in the order of their turns."""

import heapq
import threading
import time

from tocsin.model.time import Millis
from tocsin.store.partitions import LOOK_AHEAD


class Agenda:
    """Only a hint: the store knows what is due, and a poll puts back whatever is lost here."""

    def __init__(self) -> None:
        self._times: dict[str, float] = {}
        self._heap: list[tuple[float, str]] = []
        self._changed = threading.Condition()
        self._is_closed = False

    def add(self, tenant: str, delay: Millis) -> None:
        """A tenant that has more to do at once goes behind those that are already waiting."""
        if not 0 <= delay <= LOOK_AHEAD:
            return
        at = time.monotonic() + delay / 1000
        with self._changed:
            if at < self._times.get(tenant, float("inf")):
                self._times[tenant] = at
                heapq.heappush(self._heap, (at, tenant))
                self._changed.notify()

    def take(self) -> str | None:
        """Waits for the next tenant that is due. `None` once it is closed."""
        with self._changed:
            while not self._is_closed:
                wait = self._heap[0][0] - time.monotonic() if self._heap else None
                if wait is None or wait > 0:
                    self._changed.wait(wait)
                    continue
                at, tenant = heapq.heappop(self._heap)
                if self._times.get(tenant) == at:
                    del self._times[tenant]
                    return tenant
        return None

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
