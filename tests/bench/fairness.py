"""A quiet tenant's latency while another floods 100,000 events that all fire, beside idle."""

import json
from statistics import median
from types import SimpleNamespace

from tests.bench.dispatcher import NO_PACE
from tests.bench.figures import Figure
from tests.bench.orders import orders, trigger_for
from tests.bench.processes import module_running
from tests.bench.rig import Rig, new_rig
from tests.bench.shop import Shop, open_shop
from tests.bench.timing import p99
from tests.support.dev import until
from tests.support.system import OPERATOR_KEY, gateway_event

FLOOD = 100_000
SMALL_FLOOD = 15_000
PER_SECOND = 25


def flood() -> None:
    """Through an `emit` function of its own, as Lambda gives one to each concurrent request."""
    from tocsin_functions.emit.handler import handler

    headers = {"Authorization": f"Bearer {OPERATOR_KEY}", "X-Tenant-Id": "flood"}
    batch = json.dumps(list(orders(500, accounts=1))).encode()
    request = gateway_event("POST", "/api/events", headers, batch)
    for _ in range(FLOOD // 500):
        answer = handler(request, SimpleNamespace(aws_request_id="flood"))
        assert answer["statusCode"] == 202, answer


def during_flood(rig: Rig, shop: Shop) -> list[float]:
    """From the flood's first event until its last is decided."""
    keys = rig.tocsin.store.keys("flood")
    with module_running(
        __name__, TOCSIN_REDIS_URL=rig.url, TOCSIN_OPERATOR_KEY=OPERATOR_KEY
    ) as sender:
        until(lambda: rig.redis.exists(keys["events"]))
        beats = iter(lambda: sender.poll() is None or rig.undecided(["flood"]) > 0, False)
        latencies = shop.latencies_during(beats, PER_SECOND)
    assert sender.returncode == 0
    assert rig.redis.hlen(keys["firings"]) == FLOOD
    return latencies


def beside_idle(phase: str, latencies: list[float], idle: float) -> Figure:
    usual, worst = median(latencies), p99(latencies)
    detail = f"{usual * 1000:.1f} and {idle * 1000:.1f} ms; p99 {worst * 1000:.0f} ms"
    return Figure(f"Quiet tenant's latency, flood {phase} / idle", usual / idle, detail, at_most=5)


def within_the_quota() -> list[Figure]:
    with new_rig() as rig, open_shop("--redis-url", rig.url) as shop:
        rig.trigger("flood", **trigger_for(0))
        idle = median(shop.latencies(4 * PER_SECOND, PER_SECOND))
        deciding = during_flood(rig, shop)
        launching = shop.latencies(3 * PER_SECOND, PER_SECOND)
        assert rig.queued(["flood"])
    return [beside_idle("arriving", deciding, idle), beside_idle("launching", launching, idle)]


def without_a_quota() -> Figure:
    """The processor limits the flood's starts, as it does in a small function."""
    with new_rig() as rig, open_shop("--redis-url", rig.url, **NO_PACE) as shop:
        rig.trigger("flood", **trigger_for(0))
        idle = median(shop.latencies(4 * PER_SECOND, PER_SECOND))
        rig.accept("flood", orders(SMALL_FLOOD, accounts=1))
        until(lambda: rig.undecided(["flood"]) == 0)
        launching = shop.latencies(3 * PER_SECOND, PER_SECOND)
        assert rig.queued(["flood"])
    return beside_idle("launching unpaced", launching, idle)


def run() -> list[Figure]:
    return [*within_the_quota(), without_a_quota()]


if __name__ == "__main__":
    flood()
