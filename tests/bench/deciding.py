"""Deciding a backlog, beside a consumer that only reads, parses and acknowledges it."""

import json

from tests.bench.backlog import Backlog
from tests.bench.figures import Figure
from tests.bench.rig import Rig, new_rig
from tests.bench.timing import medians, seconds

EVENTS = 20_000


def bare_rate(rig: Rig, tenant: str) -> float:
    stream, parsed = rig.tocsin.store.keys(tenant)["events"], []
    rig.restore()
    rig.redis.xgroup_create(stream, "bare", "0")

    def consume():
        while reply := rig.redis.xreadgroup("bare", "one", {stream: ">"}, count=500):
            entries = reply[0][1]
            for _, fields in entries:
                json.loads(fields[b"v1"])
            parsed.append(rig.redis.xack(stream, "bare", *[at for at, _ in entries]))

    took = seconds(consume)
    assert sum(parsed) == EVENTS
    return EVENTS / took


def run() -> list[Figure]:
    with new_rig() as rig:
        tenth = Backlog(rig, ["tenth"], EVENTS, fire_every=10)
        every = Backlog(rig, ["every"], EVENTS, fire_every=1)
        rig.save()
        bare, *rates = medians(5, lambda: bare_rate(rig, "tenth"), tenth.rate, every.rate)
    targets = {"one in ten firing": 1.2, "all firing": 0.4}
    return [
        Figure(
            f"Deciding, {which} / bare consumer",
            rate / bare,
            f"{rate:,.0f} and {bare:,.0f} events/s",
            at_least=target,
        )
        for (which, target), rate in zip(targets.items(), rates, strict=True)
    ]
