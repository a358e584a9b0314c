"""Deciding a backlog, beside a consumer that only reads, parses and acknowledges it."""

import json

from tests.bench.figures import Figure, rates_compared
from tests.bench.orders import orders
from tests.bench.rig import Rig, new_rig
from tests.bench.slices import SLICE, SlicedBacklog
from tests.bench.timing import alternate, pooled

EVENTS = 20_000
ROUNDS = 20


class BareConsumer:
    def __init__(self, rig: Rig):
        rig.accept("only", orders(EVENTS, fire_every=10))
        self._rig, self._stream = rig, rig.tocsin.store.keys("only")["events"]
        self._consumed = 0
        rig.redis.xgroup_create(self._stream, "bare", "0")

    def rate(self) -> float:
        if self._consumed % EVENTS == 0:
            self._rig.redis.xgroup_setid(self._stream, "bare", "0")
        return SLICE / self._rig.processor_seconds(self._consume)

    def _consume(self) -> None:
        redis = self._rig.redis
        for _ in range(SLICE // 500):
            [(_, entries)] = redis.xreadgroup("bare", "one", {self._stream: ">"}, count=500)
            for _, fields in entries:
                json.loads(fields[b"v1"])
            assert redis.xack(self._stream, "bare", *[at for at, _ in entries]) == 500
        self._consumed += SLICE


def sample() -> list[list[float]]:
    with new_rig() as first, new_rig() as second, new_rig() as third:
        sides = BareConsumer(first), SlicedBacklog(second, EVENTS), SlicedBacklog(third, EVENTS, 1)
        return alternate(ROUNDS, *(side.rate for side in sides))


def figures(samples: list[list[list[float]]]) -> list[Figure]:
    bare, tenth, every = pooled(samples)
    return [
        rates_compared("Deciding, one in ten firing / bare consumer", tenth, bare, at_least=1.2),
        rates_compared("Deciding, all firing / bare consumer", every, bare),
    ]
