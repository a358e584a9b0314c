"""An event for a threshold whose window holds 10,000 values, beside one that holds 10.

One event comes each second, on a clock of the benchmark's own, so that both windows slide.
"""

import time
from contextlib import closing
from functools import partial

from tests.bench.figures import Figure, times_compared
from tests.bench.rig import new_rig
from tests.bench.timing import alternate, pooled
from tests.support.system import System
from tocsin.service.pipeline.accept import accept
from tocsin.service.pipeline.decide import decide_batch

FEW, MANY = 10, 10_000
AGGREGATES = "sum", "max"
ROUNDS = {1: 60, 200: 12}
"""By the number of events that are decided at once."""


def seconds_for(system: System, events: int) -> float:
    """The values only fall, so a `max` must keep every one of them."""
    for _ in range(events):
        system.skip(1)
        reading = {"type": "thing", "source": "plant", "data": {"level": -system.now / 8}}
        accept(system.tocsin, "default", [reading])
    began = time.perf_counter()
    while decide_batch(system.tocsin, "default") == 0:
        pass
    return time.perf_counter() - began


def fill(system: System, aggregate: str, held: int) -> None:
    rule = {"value": "{{data.level}}", "aggregate": aggregate, "above": 0}
    system.trigger(threshold=rule | {"within_seconds": held - 1})
    seconds_for(system, held)


def compare(aggregate: str) -> dict[int, list[list[float]]]:
    with new_rig() as rig, closing(System(rig.url)) as large, closing(System(rig.url)) as small:
        fill(large, aggregate, MANY)
        fill(small, aggregate, FEW)
        times = {
            events: alternate(
                rounds, *(partial(seconds_for, one, events) for one in (large, small))
            )
            for events, rounds in ROUNDS.items()
        }
        held = [one.get("/api/admin/pending")["items"][0]["count"] for one in (large, small)]
        assert held == [MANY, FEW], held
    return times


def sample() -> dict:
    return {aggregate: compare(aggregate) for aggregate in AGGREGATES}


def figures(samples: list[dict]) -> list[Figure]:
    return [
        times_compared(
            f"A {aggregate}, {events} at once, 10,000 in the window / 10",
            *pooled([taken[aggregate][events] for taken in samples]),
            at_most=1.5,
        )
        for aggregate in AGGREGATES
        for events in ROUNDS
    ]
