"""Makes a tenant's calls on many threads, claiming no more than it can begin at once."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

from tocsin.computing import wait_for_a_lull
from tocsin.model.errors import UnavailableError
from tocsin.model.time import SECOND, Millis
from tocsin.service.context import Tocsin
from tocsin.service.dispatcher.call_pool import CallPool
from tocsin.service.dispatcher.pace import Pace
from tocsin.service.dispatcher.report_buffer import ReportBuffer
from tocsin.service.pipeline import launch
from tocsin.store.outbox.claims import Claim, Claimed, Room

# Each may hold a connection, and a function has 1,024 file descriptors.
THREADS: Mapping[launch.PoolName, int] = {"workflows": 192, "aws": 96, "http": 192, "stops": 24}

_STOPS_PER_SECOND = 25
"""StopExecution's quota in the regions where it is lowest."""
_MOST_AT_ONCE = 16
# When the processor is the limit, a quiet tenant's start shares it with every start under way.
# Small claims keep those few, at the cost of more claims.
_MOST_AT_ONCE_WHEN_SHARED = 4
_MOST_SECONDS_TO_COMPUTE_A_START = 0.004
_CALLS_WORTH_A_CLAIM = 4
_LONGEST_WAIT_FOR_PACE_SECONDS = 0.1
_SHORTEST_PAUSE_SECONDS = 0.005
_LONGEST_PAUSE_SECONDS = 0.25


class Launcher:
    """`pace` is this worker's share of the quota for starting workflows. `serve_later` puts a
    tenant in line, after a delay."""

    def __init__(
        self,
        tocsin: Tocsin,
        pace: Pace,
        serve_later: Callable[[str, Millis], None],
        threads: Mapping[launch.PoolName, int] = THREADS,
    ) -> None:
        self._tocsin = tocsin
        self._pace = pace
        self._serve_later = serve_later
        self._reports = ReportBuffer(self._record)
        share = pace.full_rate / tocsin.settings.starts_per_second
        self._pools: dict[launch.PoolName, CallPool] = {
            "workflows": CallPool("workflows", threads["workflows"], pace),
            "aws": CallPool("aws", threads["aws"]),
            "http": CallPool("http", threads["http"]),
            "stops": CallPool("stops", threads["stops"], Pace(_STOPS_PER_SECOND * share)),
        }
        self._claiming = threading.Lock()
        """Held from measuring the room until the calls have taken it."""
        self._is_ending = False
        self._without_room_since: dict[str, float] = {}
        self._without_slots: set[str] = set()

    def serve(self, tenant: str) -> Millis:
        """Begins some of its calls. Returns how long until it should be served again."""
        with self._claiming:
            # Waiting here, and not in the line, gives the next start to whoever came first.
            if (wait := self._pace.seconds_until(1)) <= _LONGEST_WAIT_FOR_PACE_SECONDS and wait:
                time.sleep(wait)
            claimed_at = time.monotonic()
            claimed = launch.claim_within(self._tocsin, tenant, *self._count_and_room(tenant))
            delay = self._begin(tenant, claimed, claimed_at)
        if self._tocsin.serves_several_tenants and (claimed.lacked_room or delay == 0):
            # A backlog that is begun faster than it gets done fills the pool with threads that
            # all want the interpreter, and a quiet tenant's event waits behind every one.
            wait_for_a_lull(len(claimed.starts) * _MOST_SECONDS_TO_COMPUTE_A_START)
        return delay

    @contextmanager
    def claiming(self, tenant: str, firings: int) -> Iterator[Claim | None]:
        """A claim for a script that makes that many firings ready. Its calls are then begun.

        It passes the line of tenants, so there is none while anyone is being served or the quota
        is short. Nor is there for a long script, for which the line would have to wait.
        """
        is_fair = 0 < firings <= _MOST_AT_ONCE and not self._pace.seconds_until(_MOST_AT_ONCE)
        if not (is_fair and self._claiming.acquire(blocking=False)):
            yield None
            return
        claimed_at, claim, delay = time.monotonic(), None, 0
        try:
            # It may read the shared targets, whose shard must not stop the script if it is away.
            with suppress(UnavailableError):
                if not self._is_ending:
                    claim = launch.new_claim(self._tocsin, tenant, *self._count_and_room(tenant))
            yield claim
            if claim and claim.claimed:
                delay = self._begin(tenant, claim.claimed, claimed_at)
        finally:
            self._claiming.release()
            if delay >= 0:
                self._serve_later(tenant, delay)

    def end(self) -> None:
        """Or each report would begin more calls, which might outlast the invocation."""
        self._is_ending = True

    def close(self) -> None:
        """Waits for the calls in flight, since Lambda freezes a function once it returns."""
        with self._claiming:
            self.end()
        for pool in self._pools.values():
            pool.close()

    def _count_and_room(self, tenant: str) -> tuple[int, dict[str, Room]]:
        count = _MOST_AT_ONCE_WHEN_SHARED if self._tocsin.serves_several_tenants else _MOST_AT_ONCE
        return count, {name: pool.room_for(tenant) for name, pool in self._pools.items()}

    def _record(self, tenant: str, results: Sequence[launch.Result]) -> None:
        # A call that is reported late may be made twice, so a report waits for no other shard.
        may_claim = tenant in self._without_slots and tenant not in self._tocsin.starting_shared
        with self.claiming(tenant, len(results) if may_claim else 0) as claim:
            launch.record(self._tocsin, tenant, results, claim)

    def _begin(self, tenant: str, claimed: Claimed, claimed_at: float) -> Millis:
        calls, next_in = launch.calls_of(self._tocsin, tenant, claimed, self._reports.record)
        if claimed.lacked_slots:
            self._without_slots.add(tenant)
        else:
            self._without_slots.discard(tenant)
        for call in calls:
            self._pools[call.pool].begin(tenant, call, claimed_at)
        if calls or not claimed.lacked_room:
            self._without_room_since.pop(tenant, None)
        if not claimed.lacked_room:
            return next_in
        pause = self._pause_for_room(tenant)
        return pause if next_in < 0 else min(pause, next_in)

    def _pause_for_room(self, tenant: str) -> Millis:
        """The longer a tenant's calls have hung, the less often it is looked at."""
        now = time.monotonic()
        waited = now - self._without_room_since.setdefault(tenant, now)
        for_pace = self._pace.seconds_until(_CALLS_WORTH_A_CLAIM)
        seconds = max(_SHORTEST_PAUSE_SECONDS, waited / 4, for_pace)
        return int(min(seconds, _LONGEST_PAUSE_SECONDS) * SECOND)
