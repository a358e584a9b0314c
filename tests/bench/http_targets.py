"""`http` targets: what a receiver that hangs does to another tenant's starts."""

import asyncio
import socket
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from statistics import median

from tests.bench.dispatcher import dispatcher
from tests.bench.figures import Figure, times_compared
from tests.bench.orders import order, orders, trigger_for
from tests.bench.processes import module_running
from tests.bench.rig import Rig, new_rig
from tests.bench.stand_in import StandIn, stand_in
from tests.bench.timing import alternate
from tests.bench.web import Client
from tests.support.dev import until
from tocsin.model.access import Caller
from tocsin.model.settings import Secret
from tocsin.service.admin.edits import Edit
from tocsin.service.admin.targets import changes

HANGING = 1_000
LEAST_IN_FLIGHT = 50
ROUNDS = 40
SETTINGS = {"TOCSIN_HTTP_ALLOW": "hooks=127.0.0.1", "TOCSIN_ENCRYPTION_KEYS": "for-the-benchmark"}


@contextmanager
def receiver() -> Iterator[str]:
    """It never answers a call. A GET tells how many it has had."""
    with (
        socket.create_server(("127.0.0.1", 0), backlog=512) as listener,
        module_running(__name__, listener.fileno(), files=[listener.fileno()]),
    ):
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"


def calls_received(url: str) -> int:
    with Client(url) as client:
        return client.request("GET", "/")


def save_target(rig: Rig, **settings) -> None:
    allowed = {"http_allow": ("hooks=127.0.0.1",), "encryption_keys": Secret("for-the-benchmark")}
    tocsin = replace(rig.tocsin, settings=replace(rig.tocsin.settings, **allowed))
    caller = Caller(name="bench", tenant="hooks", roles=["admin"], is_operator=False)
    changes.save(tocsin, caller, "work", Edit(settings))


def start_delay(rig: Rig, aws: StandIn) -> float:
    """The median of a few, from accepting an event to its workflow's start."""
    first, sent = aws.counts()["started"], []
    for number in range(10):
        sent.append(time.monotonic())
        rig.accept("shop", [order(first + number)])
        time.sleep(0.02)
    aws.wait_for(first + len(sent))
    started = {start.order: start.at for start in aws.starts()}
    return median(started[first + number] - at for number, at in enumerate(sent))


@contextmanager
def shop_beside(hanging: int) -> Iterator[Callable[[], float]]:
    """A deployment in which another tenant has that many calls that hang. Gives `start_delay`."""
    with (
        new_rig() as rig,
        receiver() as url,
        stand_in() as aws,
        dispatcher(rig.url, aws.url, **SETTINGS),
    ):
        save_target(rig, url=url, max_concurrency=HANGING, timeout_seconds=4)
        for tenant in ("hooks", "shop"):
            rig.trigger(tenant, **trigger_for(0))
        rig.accept("hooks", orders(hanging, accounts=1))
        until(lambda: rig.queued(["hooks"]) == hanging)
        yield lambda: start_delay(rig, aws)
        calls = calls_received(url)
        assert calls >= LEAST_IN_FLIGHT if hanging else calls == 0
        assert rig.queued(["hooks"]) == hanging


def run() -> list[Figure]:
    with shop_beside(HANGING) as busy, shop_beside(0) as idle:
        delays = alternate(ROUNDS, busy, idle)
    return [times_compared("A start beside 1,000 hanging calls / idle", *delays, at_most=2)]


async def _receive(descriptor: int) -> None:
    calls = 0

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        nonlocal calls
        with closing(writer), suppress(ConnectionError):
            if (await reader.readline()).startswith(b"GET"):
                body = b"%d" % calls
                writer.write(b"HTTP/1.1 200 -\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))
            else:
                calls += 1
            await reader.read()

    server = await asyncio.start_server(serve, sock=socket.socket(fileno=descriptor), backlog=512)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(_receive(int(sys.argv[1])))
