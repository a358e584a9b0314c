"""Keeps a thread that computes for long from holding up those that only come and go.

One event comes back from Redis or a target some thirty times, and waits for the interpreter each
time. So long work stops between its steps, and rests if another thread wants to run. A very short
switch interval would be simpler, but every waiting thread wakes that often, which slows them all.
"""

import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

_Item = TypeVar("_Item")

_USUAL_INTERVAL = sys.getswitchinterval()
_INTERVAL_WHILE_COMPUTING = 0.001
"""For a step that is long by itself."""

_LONG_WORK_SECONDS = 0.002
_TURN_SECONDS = 0.0003
_REST_SECONDS = 0.003
_SECONDS_THAT_SHOW_A_RIVAL = 0.00015
_LEAST_SHARE = 0.1
"""Or archiving could fall behind for as long as launching kept the interpreter busy."""


class _Work:
    def __init__(self) -> None:
        self._began_at, self._used_before = time.monotonic(), time.thread_time()
        self._turn_ends_at = self._began_at + _LONG_WORK_SECONDS

    def give_way(self) -> None:
        if (now := time.monotonic()) < self._turn_ends_at:
            return
        used = time.thread_time() - self._used_before
        has_had_its_share = used > max(_LONG_WORK_SECONDS, _LEAST_SHARE * (now - self._began_at))
        if has_had_its_share and (_waiting_for_a_lull or _has_rival()):
            time.sleep(_REST_SECONDS)
        self._turn_ends_at = time.monotonic() + _TURN_SECONDS


_work_of_thread: dict[int, _Work] = {}
_waiting_for_a_lull: set[int] = set()
_lock = threading.Lock()


def _has_rival() -> bool:
    by_all_threads = time.process_time()
    time.sleep(0)
    return time.process_time() - by_all_threads > _SECONDS_THAT_SHOW_A_RIVAL


def wait_for_a_lull(most_seconds: float) -> None:
    """Until no other thread wants to run. Long work rests meanwhile, or there would be none."""
    gives_up_at = time.monotonic() + most_seconds
    _waiting_for_a_lull.add(threading.get_ident())
    while _has_rival() and time.monotonic() < gives_up_at:
        pass
    _waiting_for_a_lull.remove(threading.get_ident())


@contextmanager
def computing() -> Iterator[None]:
    """Only inside this does a thread give way."""
    with _lock:
        _work_of_thread[threading.get_ident()] = _Work()
        sys.setswitchinterval(_INTERVAL_WHILE_COMPUTING)
    try:
        yield
    finally:
        with _lock:
            del _work_of_thread[threading.get_ident()]
            if not _work_of_thread:
                sys.setswitchinterval(_USUAL_INTERVAL)


def giving_way(items: Iterable[_Item]) -> Iterator[_Item]:
    work = _work_of_thread.get(threading.get_ident())
    for item in items:
        if work:
            work.give_way()
        yield item


def giving_way_when_read(stopwatch: Callable[[], float]) -> Callable[[], float]:
    """For the engine, which is pure, and looks at its stopwatch between its steps."""
    work = _work_of_thread.get(threading.get_ident())
    if work is None:
        return stopwatch

    def read() -> float:
        work.give_way()
        return stopwatch()

    return read
