"""The dispatcher's peak memory on full backlogs of 25 KB events, each passed on whole."""

from contextlib import suppress
from itertools import count

from tests.bench.dispatcher import NO_PACE, dispatcher
from tests.bench.figures import Figure
from tests.bench.launching import LATENCY
from tests.bench.orders import LINES_IN_25_KB, TYPE, order
from tests.bench.processes import peak_megabytes
from tests.bench.rig import new_rig
from tests.bench.stand_in import stand_in
from tests.support.dev import until
from tocsin.model.errors import OverLimitError

TENANTS = ["first", "second", "third", "fourth"]
STARTS = 3_000


def run() -> list[Figure]:
    batch = [order(number, lines=LINES_IN_25_KB) for number in range(100)]
    with new_rig() as rig, stand_in(LATENCY) as aws:
        for tenant in TENANTS:
            rig.trigger(tenant, name="all", event_type=TYPE)
            with suppress(OverLimitError):
                for _ in count():
                    rig.accept(tenant, batch)
        events = rig.undecided(TENANTS)
        with dispatcher(rig.url, aws.url, seconds=600, **NO_PACE) as process:
            until(lambda: not rig.undecided(TENANTS), 300)
            aws.wait_for(STARTS)
            peak = peak_megabytes(process.pid)
        firings = (rig.tocsin.store.keys(tenant)["firings"] for tenant in TENANTS)
        assert sum(map(rig.redis.hlen, firings)) == events
    detail = f"{events:,} events of {len(TENANTS)} tenants"
    return [Figure("Dispatcher's memory, full backlogs", peak, detail, "MB", at_most=200)]
