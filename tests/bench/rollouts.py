"""Rolling a pack of 20 triggers out with the real dispatcher, and listing its tenants.

`BENCH_TENANTS=40` runs it at a tenth of its size.
"""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import mean

from tests.bench.dispatcher import dispatcher
from tests.bench.figures import Figure, times_compared
from tests.bench.orders import order, trigger_for
from tests.bench.processes import peak_megabytes
from tests.bench.rig import Rig, new_rig
from tests.bench.stand_in import stand_in
from tests.bench.timing import alternate, seconds
from tests.support.dev import until
from tocsin.model.packs import Install, Pack, Rollout
from tocsin.model.settings import Secret, Settings
from tocsin.service.admin.packs import installs, rollouts, versions
from tocsin.service.admin.targets import shared
from tocsin.service.admin.tenants.tenants import list_tenants
from tocsin.service.context import Tocsin
from tocsin.store.definitions.actor import Actor, acting_as

FEW = int(os.environ.get("BENCH_TENANTS", "400"))
MANY = 10 * FEW
TRIGGERS = 20
KEY = "the-benchmarks-key"
MACHINE = "arn:aws:states:us-east-1:123456789012:stateMachine:work"


def save_version(tocsin: Tocsin, number: int) -> None:
    """Every trigger differs from the version before, which is the most work."""
    own = {"target_type": "shared", "target_name": "work", "args": {"version": number}}
    triggers = [trigger_for(account) | own for account in range(TRIGGERS)]
    versions.save(tocsin, "basics", Pack(triggers=triggers), dry_run=False)


class Fleet:
    """Tenants that have the pack, in a store of their own."""

    def __init__(self, rig: Rig, count: int):
        self.rig, self.tenants = rig, [f"cus_{number}" for number in range(count)]
        self._tocsin = Tocsin.of(Settings(redis_url=rig.url, encryption_keys=Secret(KEY)))
        self._version = 1
        shared.bind(self._tocsin, "work", MACHINE, is_public=False)
        save_version(self._tocsin, self._version)
        for tenant in self.tenants:
            installs.install(
                self._tocsin, "basics", tenant, Install(), "", dry_run=False, drop_pending=False
            )
        rig.decide(self.tenants)

    def roll_out(self) -> None:
        self._version += 1
        save_version(self._tocsin, self._version)
        self._began = time.monotonic()
        self._id = rollouts.start(self._tocsin, "basics", Rollout()).id

    def took(self) -> float | None:
        """The time since the roll-out began, if it is over."""
        rollout = rollouts.get(self._tocsin, "basics", self._id, None, 1)
        if rollout.status == "running":
            return None
        assert (rollout.status, rollout.done) == ("succeeded", len(self.tenants))
        return time.monotonic() - self._began


@contextmanager
def dispatching(fleet: Fleet, aws_url: str) -> Iterator[int]:
    """Gives the dispatcher's process id, once it is at work."""
    with dispatcher(fleet.rig.url, aws_url, seconds=3_600, TOCSIN_ENCRYPTION_KEYS=KEY) as process:
        fleet.rig.accept(fleet.tenants[0], [order(0, "visitor")])
        until(lambda: not fleet.rig.undecided(fleet.tenants[:1]))
        yield process.pid


def side_by_side(many: Fleet, few: Fleet) -> tuple[float, float]:
    """A roll-out is too long to take turns, so the small one is repeated while the large runs."""
    small = []

    def large_took() -> float | None:
        if took := few.took():
            small.append(took)
            few.roll_out()
        return many.took()

    many.roll_out()
    few.roll_out()
    return until(large_took, 3_000), mean(small)


def rolling_out() -> list[Figure]:
    """The memory is read once each tenant has had an event too."""
    with new_rig() as first, new_rig() as second, stand_in(0) as aws:
        many, few = Fleet(first, MANY), Fleet(second, FEW)
        with dispatching(many, aws.url) as process_id:
            with dispatching(few, aws.url):
                large, small = side_by_side(many, few)
            for number, tenant in enumerate(many.tenants):
                many.rig.accept(tenant, [order(number, f"account-{number % TRIGGERS}")])
            aws.wait_for(MANY)
            peak = peak_megabytes(process_id)
    times, size = f"{large:.1f} and {small:.1f} s", f"{MANY:,} tenants of {TRIGGERS} triggers"
    return [
        Figure(f"A roll-out, {MANY:,} tenants / {FEW}", large / small, times, at_most=12),
        Figure("Dispatcher's memory, a roll-out", peak, size, "MB", at_most=256),
    ]


def with_events(rig: Rig, each: int) -> None:
    tenants = [f"cus_{number}" for number in range(FEW)]
    for tenant in tenants:
        rig.accept(tenant, ({"type": "thing", "source": "s", "id": str(n)} for n in range(each)))
    rig.decide(tenants)


def listing() -> Figure:
    def time_of(rig: Rig) -> float:
        return seconds(lambda: list_tenants(rig.tocsin, 0, 100, problems=False))

    with new_rig() as quiet, new_rig() as busy:
        with_events(quiet, 1)
        with_events(busy, 1_000)
        few, many = alternate(15, lambda: time_of(quiet), lambda: time_of(busy))
    return times_compared(f"Listing {FEW} tenants, 1,000 events each / one", many, few, at_most=1.2)


def run() -> list[Figure]:
    with acting_as(Actor("bench", is_operator=True)):
        return [*rolling_out(), listing()]
