"""Deciding with 10,000 triggers on one type, beside 10."""

from tests.bench.backlog import Backlog
from tests.bench.figures import Figure
from tests.bench.rig import new_rig
from tests.bench.timing import medians

EVENTS = 30_000


def run() -> list[Figure]:
    with new_rig() as rig:
        few = Backlog(rig, ["few"], EVENTS, fire_every=10)
        many = Backlog(rig, ["many"], EVENTS, fire_every=10, triggers=10_000)
        rig.save()
        cold = many.rate()
        with_few, with_many = medians(5, few.rate, many.rate)
    return [
        Figure(
            "Deciding, 10,000 triggers / 10",
            with_many / with_few,
            f"{with_many:,.0f} and {with_few:,.0f} events/s",
            at_least=0.8,
        ),
        Figure(
            "Loading 10,000 triggers, once a process",
            EVENTS / cold - EVENTS / with_many,
            "the first round, less a later one",
            unit="s",
        ),
    ]
