"""One invocation of the dispatcher, which works until its successor takes over."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import nullcontext
from secrets import token_hex

from tocsin.computing import computing
from tocsin.model.errors import ConflictError, OtherFormatError, UnavailableError
from tocsin.model.time import SECOND, Millis
from tocsin.service.context import Tocsin
from tocsin.service.dispatcher.due_tenants import DueTenants
from tocsin.service.dispatcher.launcher import Launcher
from tocsin.service.dispatcher.pace import Pace
from tocsin.service.erasures.work import erase_and_archive
from tocsin.service.pipeline.decide import decide_batch
from tocsin.service.pipeline.free_memory import free_memory
from tocsin.service.pipeline.settle import check_open
from tocsin.store.keys import partition_of, partitions_of
from tocsin.store.tenants import partitions

logger = logging.getLogger(__name__)

_POLL_SECONDS = 1.0
_LISTEN_SECONDS = 0.25
_IDLE_POLLS = 1 + int(partitions.LEAN_STAY / SECOND / _POLL_SECONDS)
_CHECKS_PER_SECOND = 8
_MOST_CHECKS_AT_ONCE = 4
# Several, so that one tenant's long batch or slow call does not keep the others waiting.
_THREADS: dict[partitions.Work, int] = {
    "decide": 2,
    "launch": 1,
    "check": 4,
    "archive": 2,
    "rollout": 1,
}
_COMPUTED = ("decide", "archive", "rollout")
_SECONDS_TO_GATHER_EVENTS = 0.01


def start_pace(tocsin: Tocsin, workers: int) -> Pace:
    return Pace(tocsin.settings.starts_per_second / workers)


class Invocation:
    def __init__(
        self,
        tocsin: Tocsin,
        worker: int = 0,
        workers: int = 1,
        pace: Pace | None = None,
        roll_out: Callable[[Tocsin], Millis] = lambda _: -1,
    ) -> None:
        """`pace` is this worker's share of the start quota, if it outlives the invocation.

        `roll_out` is given, since it is made of the API's use cases, which lie above this.
        """
        self._tocsin = tocsin
        self._id = token_hex(8)
        self._to_take_over = set(partitions_of(worker, workers))
        self._partitions = frozenset(self._to_take_over)
        self._is_lean = False
        self._idle_polls = 0
        self._has_ended = threading.Event()
        self._is_listening = threading.Event()
        self._check_pace = Pace(_CHECKS_PER_SECOND / workers)
        self._due_tenants = {work: DueTenants() for work in _THREADS}
        self._due_tenants["decide"] = DueTenants(gather_seconds=_SECONDS_TO_GATHER_EVENTS)
        pace = pace or start_pace(tocsin, workers)
        self._launcher = Launcher(tocsin, pace, self._due_tenants["launch"].add)
        self._servers: dict[partitions.Work, Callable[[str], Millis]] = {
            "decide": lambda tenant: decide_batch(tocsin, tenant, self._launcher.claiming),
            "launch": self._launcher.serve,
            "check": self._check,
            "archive": lambda tenant: erase_and_archive(tocsin, tenant),
            "rollout": lambda _: roll_out(tocsin),
        }

    def work(
        self, seconds: float, after_poll: Callable[[], None] = lambda: None, *, lean: bool = False
    ) -> None:
        """`after_poll` is called about once a second, while the store answers.

        A `lean` invocation also ends when nothing is due before the next tick.
        """
        self._is_lean = lean
        ends_at = time.monotonic() + seconds
        threads = [threading.Thread(target=self._listen, name="listen")]
        threads += [
            threading.Thread(target=self._serve, args=[work], name=work)
            for work, count in _THREADS.items()
            for _ in range(count)
        ]
        for thread in threads:
            thread.start()
        try:
            # Listen first: what comes due after the first poll is then announced here.
            self._is_listening.wait(_POLL_SECONDS)
            while self._partitions and (left := ends_at - time.monotonic()) > 0:
                if self._poll():
                    after_poll()
                if lean and self._idle_polls >= _IDLE_POLLS:
                    break
                if self._partitions and self._has_ended.wait(min(_POLL_SECONDS, left)):
                    break
        finally:
            self.end()
            for thread in threads:
                thread.join()
            self._launcher.close()

    def end(self) -> None:
        self._has_ended.set()
        self._launcher.end()
        for due_tenants in self._due_tenants.values():
            due_tenants.close()

    def _poll(self) -> bool:
        answered = False
        is_busy = self._idle_polls == 0
        self._idle_polls += 1
        stays_for = int((_IDLE_POLLS - 1) * _POLL_SECONDS * SECOND) if is_busy else 0
        for partition in self._partitions:
            try:
                self._poll_one(partition, stays_for)
                answered = True
            except OtherFormatError:
                answered, self._idle_polls = True, 0
            except UnavailableError as error:
                trouble, self._idle_polls = error, 0  # Nobody knows what is due there.
        if not answered:
            logger.warning("store not answering", extra={"error": str(trouble.__cause__)})
        return answered

    def _poll_one(self, partition: int, stays_for: Millis) -> None:
        poll = partitions.poll(
            self._tocsin.store,
            partition,
            self._id,
            takes_over=partition in self._to_take_over,
            ahead=partitions.LEAN_LOOK_AHEAD if self._is_lean else partitions.LOOK_AHEAD,
            stays_for=stays_for if self._is_lean else 0,
        )
        self._to_take_over.discard(partition)
        if poll is None:
            self._partitions -= {partition}
            return
        if poll.due:
            self._idle_polls = 0
        for work, tenant, delay in poll.due:
            self._due_tenants[work].add(tenant, delay)
        self._tocsin.tally.peak("StoreMemoryPercent", poll.memory_percent)
        if poll.is_clock_ahead:
            self._tocsin.tally.peak("TenantsStuck", 1)
        free_memory(self._tocsin, partition, poll)

    def _listen(self) -> None:
        while not self._has_ended.is_set():
            try:
                for due in partitions.wake_ups(self._tocsin.store, _LISTEN_SECONDS):
                    self._is_listening.set()
                    if self._has_ended.is_set():
                        return
                    if due and partition_of(due.tenant) in self._partitions:
                        self._due_tenants[due.work].add(due.tenant, due.delay)
            except UnavailableError:
                self._has_ended.wait(_LISTEN_SECONDS)

    def _serve(self, work: partitions.Work) -> None:
        due_tenants, serve = self._due_tenants[work], self._servers[work]
        while (tenant := due_tenants.take()) is not None:
            try:
                may_hold_up_others = work in _COMPUTED and self._tocsin.serves_several_tenants
                with computing() if may_hold_up_others else nullcontext():
                    delay = serve(tenant)
            except (ConflictError, OtherFormatError):
                delay = -1  # The tenant is being erased, or is still to be migrated.
            except Exception:
                # The tenant is still due in the store, so the next poll brings it back.
                logger.exception(f"{work} failed", extra={"tenant": tenant})
                delay = -1
            self._idle_polls = 0
            due_tenants.put_back(tenant, delay)

    def _check(self, tenant: str) -> Millis:
        count = min(self._check_pace.wait(), _MOST_CHECKS_AT_ONCE)
        asked, next_in = check_open(self._tocsin, tenant, count)
        self._check_pace.spend(asked)
        return next_in
