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
PER_SECOND, SECONDS_IDLE = 25, 4
SECONDS_LAUNCHING = 16
"""Long enough that the flood is archived meanwhile."""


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


def sample() -> tuple[float, float, float]:
    """On a server of its own, which has no earlier flood to archive while it should be idle."""
    with new_rig() as rig, open_shop("--redis-url", rig.url) as shop:
        rig.trigger("flood", **trigger_for(0))
        idle = latency_over(SECONDS_IDLE, shop)
        arriving = during_flood(rig, shop, "flood")
        launching = latency_over(SECONDS_LAUNCHING, shop)
        assert rig.queued(["flood"])
    return idle, arriving, launching


def beside_idle(phase: str, latencies: list[float], idle: list[float]) -> Figure:
    name = f"Quiet tenant's latency, flood {phase} / idle"
    return times_compared(name, latencies, idle, at_most=3)


def figures(samples: list[tuple[float, float, float]]) -> list[Figure]:
    idle, arriving, launching = zip(*samples, strict=True)
    return [beside_idle("arriving", arriving, idle), beside_idle("launching", launching, idle)]


if __name__ == "__main__":
    flood(sys.argv[1])
