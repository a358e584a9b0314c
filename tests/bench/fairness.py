"""A quiet tenant's latency while another floods it with events that all fire, beside idle."""

import json
import sys
from statistics import median
from types import SimpleNamespace

from tests.bench.figures import Figure, times_compared
from tests.bench.orders import orders, trigger_for
from tests.bench.processes import module_running
from tests.bench.rig import Rig, new_rig
from tests.bench.shop import Shop, open_shop
from tests.support.dev import until
from tests.support.system import OPERATOR_KEY, gateway_event

FLOOD = 25_000
STARTS, ROUNDS = 5, 4
"""A server's speed differs from one start to the next, so it is started several times."""
PER_SECOND, SECONDS_IDLE, SECONDS_LAUNCHING = 25, 2, 4


def flood(tenant: str) -> None:
    """Through an `emit` function of its own, as Lambda gives one to each concurrent request."""
    from tocsin_functions.emit.handler import handler

    headers = {"Authorization": f"Bearer {OPERATOR_KEY}", "X-Tenant-Id": tenant}
    batch = json.dumps(list(orders(500, accounts=1))).encode()
    request = gateway_event("POST", "/api/events", headers, batch)
    for _ in range(FLOOD // 500):
        answer = handler(request, SimpleNamespace(aws_request_id="flood"))
        assert answer["statusCode"] == 202, answer


def latency_over(seconds: int, shop: Shop) -> float:
    return median(shop.latencies(seconds * PER_SECOND, PER_SECOND))


def during_flood(rig: Rig, shop: Shop, tenant: str) -> float:
    """From the flood's first event until its last is decided."""
    keys = rig.tocsin.store.keys(tenant)
    with module_running(
        __name__, tenant, TOCSIN_REDIS_URL=rig.url, TOCSIN_OPERATOR_KEY=OPERATOR_KEY
    ) as sender:
        until(lambda: rig.redis.exists(keys["events"]))
        beats = iter(lambda: sender.poll() is None or rig.undecided([tenant]) > 0, False)
        latencies = shop.latencies_during(beats, PER_SECOND)
    assert sender.returncode == 0
    assert rig.redis.hlen(keys["firings"]) == FLOOD
    return median(latencies)


def during_launching(rig: Rig, shop: Shop, tenant: str) -> float:
    """Then the flood is stopped, so that the next round begins idle."""
    latency = latency_over(SECONDS_LAUNCHING, shop)
    assert rig.queued([tenant])
    rig.pause_target(tenant)
    return latency


def beside_idle(phase: str, latencies: list[float], idle: list[float]) -> Figure:
    name = f"Quiet tenant's latency, flood {phase} / idle"
    return times_compared(name, latencies, idle, at_most=3)


def run() -> list[Figure]:
    idle, arriving, launching = [], [], []
    for _ in range(STARTS):
        with new_rig() as rig, open_shop("--redis-url", rig.url) as shop:
            for tenant in (f"flood-{number}" for number in range(ROUNDS)):
                rig.trigger(tenant, **trigger_for(0))
                idle.append(latency_over(SECONDS_IDLE, shop))
                arriving.append(during_flood(rig, shop, tenant))
                launching.append(during_launching(rig, shop, tenant))
    return [beside_idle("arriving", arriving, idle), beside_idle("launching", launching, idle)]


if __name__ == "__main__":
    flood(sys.argv[1])
