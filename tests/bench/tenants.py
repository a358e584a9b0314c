"""Deciding a full backlog that is spread over 1,000 tenants, beside the same for one."""

from tests.bench.backlog import Backlog
from tests.bench.figures import Figure
from tests.bench.rig import new_rig
from tests.bench.timing import medians

EVENTS = 100_000
TENANTS = 1_000


def run() -> list[Figure]:
    names = [f"tenant-{number}" for number in range(TENANTS)]
    with new_rig() as first, new_rig() as second:
        one = Backlog(first, ["only"], EVENTS, fire_every=10)
        many = Backlog(second, names, EVENTS // TENANTS, fire_every=10)
        first.save()
        second.save()
        with_one, with_many = medians(3, one.rate, many.rate)
    return [
        Figure(
            "Deciding, 1,000 tenants / one",
            with_many / with_one,
            f"{with_many:,.0f} and {with_one:,.0f} events/s",
            at_least=0.5,
        )
    ]
