"""Functions in worker processes, one invocation at a time in each, as Lambda runs them.

The coroutines here are for the event loop, and the other public methods for any other thread.
"""

import asyncio
import json
import os
import socket
import sys
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from tocsin.model.json import without_half_characters
from tocsin_infra.local.event_loop import event_loop, wait_for
from tocsin_infra.local.processes import Launcher

IMPORT_SECONDS = 120
MOST_WORKERS = 8
WORKERS_FOR_QUICK_CALLS = 1 + (os.cpu_count() or 1)
"""While callers keep coming but none waits long, more than this would only take turns."""
# A worker costs far more to start than most invocations take, so a short wait starts none.
PATIENCE_SECONDS = 0.1
TIMED_OUT = "Sandbox.Timedout"


class FunctionError(Exception):
    """The handler raised, could not be imported, ran out of time or ended its process."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(f"{kind}: {message}")
        self.kind = kind
        self.message = message
        self.payload = {"errorType": kind, "errorMessage": message}


def handler_module(function: str) -> str:
    return f"tocsin_functions.{function}.handler"


class Worker:
    """One process that has imported one handler. For one caller at a time."""

    def __init__(self, launcher: Launcher, handler: str, files: Sequence[int] = ()) -> None:
        self._channel, theirs = socket.socketpair()
        with theirs:
            # -P: a file in the user's current directory must not shadow a library.
            command = [sys.executable, "-P", "-u", "-m", "tocsin_infra.local.runtime"]
            self._child = launcher.start(
                [*command, str(theirs.fileno()), handler], files=[theirs.fileno(), *files]
            )
        self._streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    @property
    def is_alive(self) -> bool:
        return self._child.is_alive

    def invoke(self, name: str, event: Any, timeout_seconds: float) -> Any:
        return wait_for(self.call(name, event, timeout_seconds))

    def invoke_in_background(self, name: str, event: Any, timeout_seconds: float) -> None:
        """Run it in a thread of the worker. Closing calls the handler module's `stop()`."""
        request = {"name": name, "event": event, "timeout": timeout_seconds, "reply": False}
        wait_for(self._send(request))

    def close(self, grace_seconds: float = 0) -> None:
        with suppress(OSError):
            self._channel.shutdown(socket.SHUT_RDWR)
        self._child.end(grace_seconds)
        self._channel.close()
        if self._streams:
            event_loop().call_soon_threadsafe(self._streams[1].close)

    async def ready(self) -> None:
        if self._streams:
            return
        try:
            channel = self._channel.dup()
            self._streams = await asyncio.open_connection(sock=channel, limit=sys.maxsize)
            await self._receive(IMPORT_SECONDS)
        except OSError:  # Closed by another thread.
            raise self._ended() from None
        except FunctionError:
            self.close()
            raise

    async def call(self, name: str, event: Any, timeout_seconds: float) -> Any:
        await self._send({"name": name, "event": event, "timeout": timeout_seconds, "reply": True})
        return await self._receive(timeout_seconds)

    async def _send(self, request: dict[str, Any]) -> None:
        await self.ready()
        assert self._streams
        self._streams[1].write(json.dumps(request).encode() + b"\n")

    async def _receive(self, timeout_seconds: float) -> Any:
        assert self._streams
        try:
            async with asyncio.timeout(timeout_seconds):
                line = await self._streams[0].readuntil(b"\n")
        except TimeoutError:
            self.close()
            raise FunctionError(TIMED_OUT, f"no answer in {timeout_seconds:g} s") from None
        except (OSError, EOFError):
            raise self._ended() from None
        reply = json.loads(without_half_characters(line))
        if "error" in reply:
            raise FunctionError(reply["error"]["errorType"], reply["error"]["errorMessage"])
        return reply["result"]

    def _ended(self) -> FunctionError:
        self.close()
        return FunctionError("Runtime.ExitError", "the function's process ended without an answer")


class Function:
    """A handler and its workers, more of which start while callers wait."""

    def __init__(self, launcher: Launcher, handler: str, timeout_seconds: float = 30) -> None:
        self._launcher = launcher
        self._handler = handler
        self._timeout_seconds = timeout_seconds
        self._workers: list[Worker] = []
        self._idle: list[Worker | FunctionError] = []
        self._callers: deque[asyncio.Future[Worker | FunctionError]] = deque()
        self._waited_for_since = 0.0
        self._starting: asyncio.Task[None] | None = None
        self._is_retired = False
        self._is_closed = False

    def start_worker(self) -> None:
        """Returns at once. Does nothing if one is starting, or there are enough."""
        event_loop().call_soon_threadsafe(self._start_worker)

    def wait_until_ready(self) -> None:
        async def ready() -> None:
            self._hand_on(await self._take())

        wait_for(ready())

    def invoke(self, name: str, event: Any) -> Any:
        return wait_for(self.call(name, event))

    def retire(self) -> None:
        """Let the invocations that have been asked for finish, but keep no worker after them."""

        async def retire() -> None:
            self._is_retired = True
            while self._idle:
                self._hand_on(self._idle.pop())

        wait_for(retire())

    def close(self) -> None:
        async def close() -> None:
            self._is_closed = True
            for worker in self._workers:
                worker.close()

        wait_for(close())

    async def call(self, name: str, event: Any) -> Any:
        worker = await self._take()
        try:
            return await worker.call(name, event, self._timeout_seconds)
        finally:
            self._hand_on(worker)

    def _start_worker(self) -> None:
        if self._is_closed or self._starting:
            return
        self._workers = [worker for worker in self._workers if worker.is_alive]
        if len(self._workers) < MOST_WORKERS:
            self._workers.append(Worker(self._launcher, self._handler))
            self._starting = asyncio.create_task(self._enlist(self._workers[-1]))

    async def _enlist(self, worker: Worker) -> None:
        try:
            await worker.ready()
            self._hand_on(worker)
        except FunctionError as error:
            self._hand_on(error)
        self._starting = None

    def _hand_on(self, worker: Worker | FunctionError) -> None:
        if self._callers:
            self._callers.popleft().set_result(worker)
        elif not self._is_retired:
            self._idle.append(worker)
        elif isinstance(worker, Worker):
            worker.close()

    async def _take(self) -> Worker:
        while True:
            worker = self._idle.pop() if self._idle else await self._wait_for_worker()
            if isinstance(worker, FunctionError):
                raise worker
            if worker.is_alive:
                return worker
            worker.close()

    async def _wait_for_worker(self) -> Worker | FunctionError:
        if not self._callers:
            self._waited_for_since = time.monotonic()
        has_few = len(self._workers) < WORKERS_FOR_QUICK_CALLS
        if has_few and time.monotonic() > self._waited_for_since + PATIENCE_SECONDS:
            self._start_worker()
        handover = asyncio.Future[Worker | FunctionError]()
        self._callers.append(handover)
        patience = PATIENCE_SECONDS
        while not self._is_closed:
            await asyncio.wait([handover], timeout=patience)
            if handover.done():
                return handover.result()
            self._start_worker()
            patience = 1  # Hundreds may be waiting.
        return FunctionError("Runtime.ExitError", "the function is being stopped")
