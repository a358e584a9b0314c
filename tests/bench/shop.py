"""A sender of numbered orders over HTTP, each of which should start one run."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count, islice

from tests.bench.orders import order, trigger_for
from tests.bench.stand_in import StandIn, stand_in
from tests.bench.web import Client, send_all
from tests.support.dev import Dev, until


class Shop(ABC):
    def __init__(self, client: Client):
        self._client = client
        self._numbers = count()

    @abstractmethod
    def place(self, numbers: list[int]) -> None:
        """In one request."""

    @abstractmethod
    def start_times(self, numbers: list[int]) -> list[float]:
        """Waits until each of those orders has started its run."""

    def new_numbers(self, how_many: int) -> list[int]:
        return list(islice(self._numbers, how_many))

    def warm_up(self) -> None:
        self.latencies(10, per_second=10)

    def latencies(self, how_many: int, per_second: float) -> list[float]:
        return self.latencies_during(range(how_many), per_second)

    def latencies_during(self, beats: Iterable, per_second: float) -> list[float]:
        """From sending an order, one for each of the beats, to the start of its run."""
        numbers = []

        def requests():
            for _ in beats:
                numbers.append(next(self._numbers))
                yield numbers[-1:]

        sent = send_all(self.place, requests(), per_second)
        return [at - one.at for at, one in zip(self.start_times(numbers), sent, strict=True)]


class TocsinShop(Shop):
    """A run counts as started when its StartExecution reaches the stand-in."""

    def __init__(self, client: Client, aws: StandIn):
        super().__init__(client)
        self._aws = aws
        client.request("POST", "/api/admin/triggers", trigger_for(0))

    def emit(self, body: dict | list[dict]) -> None:
        self._client.request("POST", "/api/events", body)

    def place(self, numbers: list[int]) -> None:
        self.emit([order(number) for number in numbers] if numbers[1:] else order(numbers[0]))

    def start_times(self, numbers: list[int]) -> list[float]:
        def all_started():
            starts = self._aws.starts("tocsin_shop_")
            return len(starts) > numbers[-1] and starts

        self._aws.wait_for(numbers[-1] + 1)
        starts = until(all_started, 120)
        times = {start.order: start.at for start in starts}
        assert len(times) == len(starts), "an order started two runs"
        return [times[number] for number in numbers]


@contextmanager
def open_shop(*flags: str, **settings: str) -> Iterator[TocsinShop]:
    """On a real `tocsin dev`."""
    with (
        stand_in() as aws,
        Dev(["--aws-endpoint", aws.url, *flags], settings) as dev,
        Client(dev.url, {"Authorization": f"Bearer {dev.key}", "X-Tenant-Id": "shop"}) as client,
    ):
        shop = TocsinShop(client, aws)
        shop.warm_up()
        yield shop
