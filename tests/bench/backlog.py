"""A backlog of orders, and the rate at which it is decided, through to committed firings."""

from collections.abc import Sequence

from tests.bench.orders import orders, trigger_for
from tests.bench.rig import Rig
from tests.bench.timing import seconds


class Backlog:
    """`events` is for each of the tenants. Call `rig.save()` before asking for the rate."""

    def __init__(
        self, rig: Rig, tenants: Sequence[str], events: int, fire_every: int, triggers: int = 10
    ):
        self._rig, self._tenants = rig, tenants
        self._events = events * len(tenants)
        self._firings = self._events // fire_every
        for tenant in tenants:
            for account in range(triggers):
                rig.trigger(tenant, **trigger_for(account))
            rig.accept(tenant, orders(events, fire_every=fire_every, accounts=triggers))

    def rate(self) -> float:
        rig = self._rig
        rig.restore()
        took = seconds(lambda: rig.decide(self._tenants))
        assert rig.tocsin.tally.take()["EventsDecided"] == self._events
        assert rig.queued(self._tenants) == self._firings
        return self._events / took
