"""Sending requests. `http.client` leaves more of the processor to the server than httpx does."""

import json
import random
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from queue import LifoQueue
from typing import NamedTuple
from urllib.parse import urlsplit


class Sent(NamedTuple):
    at: float
    round_trip: float


class Client:
    """For any thread. It keeps its connections open."""

    def __init__(self, url: str, headers: dict[str, str] | None = None, connections: int = 8):
        self._headers = {"Content-Type": "application/json", **(headers or {})}
        self._idle = LifoQueue()
        for _ in range(connections):
            self._idle.put(HTTPConnection(urlsplit(url).netloc, timeout=120))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.disconnect()

    def disconnect(self) -> None:
        for connection in self._idle.queue:
            connection.close()

    def request(self, method: str, path: str, body: object = None):
        content = None if body is None else json.dumps(body).encode()
        connection = self._idle.get()
        try:
            connection.request(method, path, content, self._headers)
            response = connection.getresponse()
            text = response.read()
        finally:
            self._idle.put(connection)
        assert response.status < 300, (response.status, text)
        return json.loads(text or "null")


def send_all(
    send: Callable[[object], object], items: Iterable, per_second: float = 0, threads: int = 8
) -> list[Sent]:
    """At that pace, whether or not earlier ones have been answered; or as fast as they go.

    Each is a little late, or a steady beat would always meet a server's own at the same point.
    """
    lateness = random.Random(0)

    def timed(item, at: float) -> Sent:
        began = time.monotonic()
        send(item)
        return Sent(at, time.monotonic() - began)

    with ThreadPoolExecutor(threads) as pool:
        began, sending = time.monotonic(), []
        for count, item in enumerate(items):
            if per_second:
                due = began + (count + lateness.uniform(0, 1 / 3)) / per_second
                time.sleep(max(0, due - time.monotonic()))
            # Stamped here, so that a wait for a free thread counts as latency.
            sending.append(pool.submit(timed, item, time.monotonic()))
    return [one.result() for one in sending]
