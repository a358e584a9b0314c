"""The one thread on which a process talks to its workers, and `dev` to its clients."""

import asyncio
import threading
from collections.abc import Coroutine
from typing import Any, TypeVar

import uvloop

Result = TypeVar("Result")

_starting = threading.Lock()
_loops: list[asyncio.AbstractEventLoop] = []


def event_loop() -> asyncio.AbstractEventLoop:
    with _starting:
        if not _loops:
            _loops.append(uvloop.new_event_loop())
            threading.Thread(target=_loops[0].run_forever, name="event loop", daemon=True).start()
    return _loops[0]


def wait_for(work: Coroutine[Any, Any, Result]) -> Result:
    """For any other thread."""
    return asyncio.run_coroutine_threadsafe(work, event_loop()).result()
