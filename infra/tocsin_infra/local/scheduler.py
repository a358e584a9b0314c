"""EventBridge Scheduler's part: the dispatcher's tick."""

import time

from tocsin_infra.local.processes import Launcher
from tocsin_infra.local.workers import Worker, handler_module

TICK = {"worker": 0, "workers": 1}
# A minute on AWS. Shorter here, so that one of several `dev`s soon takes over from another.
TICK_SECONDS = 5
TIMEOUT_SECONDS = 140


class Scheduler:
    def __init__(self, launcher: Launcher, function_name: str) -> None:
        self._launcher = launcher
        self._function_name = function_name
        self._dispatcher = Worker(launcher, handler_module("dispatcher"))
        self._next_tick = time.monotonic()

    def tick_if_due(self) -> None:
        if not self._dispatcher.is_alive:
            self._launcher.on_line("The dispatcher has stopped; starting it again")
            self._dispatcher.close()
            self._dispatcher = Worker(self._launcher, handler_module("dispatcher"))
            self._next_tick = time.monotonic()
        if time.monotonic() >= self._next_tick:
            self._dispatcher.invoke_in_background(self._function_name, TICK, TIMEOUT_SECONDS)
            self._next_tick = time.monotonic() + TICK_SECONDS

    def close(self) -> None:
        self._dispatcher.close(grace_seconds=3)
