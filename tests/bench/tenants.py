"""Deciding a full backlog that is spread over 1,000 tenants, beside the same for one."""

from tests.bench.figures import Figure, rates_compared
from tests.bench.rig import new_rig
from tests.bench.slices import SLICE, SlicedBacklog
from tests.bench.timing import alternate, pooled

EVENTS = 100_000
TENANTS = 1_000
ROUNDS = EVENTS // SLICE


def sample() -> list[list[float]]:
    names = [f"tenant-{number}" for number in range(TENANTS)]
    with new_rig() as first, new_rig() as second:
        one = SlicedBacklog(first, EVENTS)
        many = SlicedBacklog(second, EVENTS // TENANTS, tenants=names)
        alternate(ROUNDS, one.rate, many.rate)  # Compiles every tenant's triggers.
        return alternate(ROUNDS, one.rate, many.rate)


def figures(samples: list[list[list[float]]]) -> list[Figure]:
    with_one, with_many = pooled(samples)
    return [rates_compared("Deciding, 1,000 tenants / one", with_many, with_one, at_least=0.5)]
