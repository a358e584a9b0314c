"""The gateway on a socket. It shares a thread with its functions' workers, so none is woken."""

import logging
import socket
from collections.abc import Awaitable, Callable

from aiohttp import web
from aiohttp.http import HttpProcessingError

from tocsin_infra.local import gateway
from tocsin_infra.local.event_loop import wait_for
from tocsin_infra.local.gateway import Json, Reply, Request
from tocsin_infra.local.workers import TIMED_OUT, FunctionError

_LONGEST_LINE = 65_536


def _is_our_fault(record: logging.LogRecord) -> bool:
    """A malformed request gets its 400. Its error quotes it, with any token that it holds."""
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError))


_logger = logging.getLogger(__name__)
_logger.addFilter(_is_our_fault)


class GatewayServer:
    """`invoke` takes the name of a route's function, and an event."""

    def __init__(self, invoke: Callable[[str, Json], Awaitable[Json]]) -> None:
        self._invoke = invoke
        self._port = 0
        self._runner: web.AppRunner | None = None
        self._is_closed = False

    def serve(self, listener: socket.socket) -> None:
        """In the background."""
        self._port = listener.getsockname()[1]
        wait_for(self._start(listener))

    def close(self) -> None:
        """From now on a function's failure is taken for a passing one, since it is being ended."""
        self._is_closed = True

    def stop_serving(self) -> None:
        if self._runner:
            wait_for(self._runner.cleanup())

    async def _start(self, listener: socket.socket) -> None:
        application = web.Application(client_max_size=gateway.PAYLOAD_BYTES + 1)
        application.router.add_route("*", r"/{path:[\s\S]*}", self._handle)
        self._runner = web.AppRunner(
            application,
            access_log=None,
            logger=_logger,
            # A signature needs the very bytes.
            auto_decompress=False,
            max_line_size=_LONGEST_LINE,
            max_field_size=_LONGEST_LINE,
            shutdown_timeout=1,
        )
        await self._runner.setup()
        await web.SockSite(self._runner, listener, backlog=1024).start()

    async def _handle(self, request: web.Request) -> web.Response:
        status, headers, body = await self._reply(request)
        return web.Response(status=status, headers=headers, body=body)

    async def _reply(self, request: web.Request) -> Reply:
        try:
            body = await request.read()
        except web.HTTPRequestEntityTooLarge:
            return gateway.too_large()
        except (ConnectionError, web.RequestPayloadError):
            return gateway.refusal(400, "The request's body did not arrive whole.")
        headers = [(name.decode(), value.decode("latin-1")) for name, value in request.raw_headers]
        event = gateway.to_event(
            Request(request.method, request.raw_path, headers, body, self._port)
        )
        if event is None:
            return gateway.too_large()
        function = gateway.function_for(event)
        try:
            return gateway.to_reply(await self._invoke(function, event))
        except FunctionError as error:
            if self._is_closed:
                return gateway.refusal(503, "Tocsin is stopping.")
            status = 503 if error.kind == TIMED_OUT else 500
            return gateway.refusal(status, f"The {function} function failed ({error.kind}).")
