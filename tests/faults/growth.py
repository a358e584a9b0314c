"""What ten times the work costs, as a ratio of processor time and of memory within one run."""

import gc
import time
import tracemalloc
from contextlib import closing
from statistics import median
from typing import NamedTuple

import redis

from tests.faults.limits import EVENTS, KEYED, emit_many
from tests.support.system import TRIGGERS, System

FACTOR = 10
WORST_RATIO = 2 * FACTOR
"""Work that grows with the square of the size comes to 100."""
_ROUNDS = 3


class Cost(NamedTuple):
    seconds: float
    """Of this process and of Redis."""
    process_bytes: int
    store_bytes: int


def _event_size(system, items):
    system.trigger(event_filter={"data.items.n": [-1]})
    for _ in range(5):
        system.emit(data={"items": [{"n": n} for n in range(items)]})
        system.dispatch()


def _batch_size(system, size):
    for _ in range(10):
        system.post(EVENTS, [{"type": "thing", "data": "x" * 4_000}] * size).expect(202)


def _trigger_size(system, values):
    for number in range(10):
        system.trigger(f"t{number}", event_filter={"data.n": [f"v{n}" for n in range(values)]})
    emit_many(system, 10, decide=True)


def _triggers(system, count):
    for n in range(count):
        system.trigger(f"t{n}", event_filter={"data.n": [n]}, input_mapping={})
    emit_many(system, count, decide=True)


def _fan_out(system, count):
    for n in range(count):
        system.trigger(f"t{n}", event_filter={"data.tags": [f"tag{n}"]}, input_mapping={})
    system.emit(data={"tags": [f"tag{n}" for n in range(count)]})
    system.dispatch("decide")
    assert system.get("/api/admin/status")["queued"] == count


def _wildcard_triggers(system, count):
    """The types grow with them, since each could get a copy of their values."""
    types = [f"kind{n}" for n in range(5 * count)]
    for n in range(count):
        system.trigger(f"t{n}", event_type="*", event_filter={"data.n": list(range(2_000))})
    system.trigger("listed", event_type=types)
    emit_many(system, len(types), lambda n: {"type": types[n]}, decide=True)


def _tenants(system, count):
    tenants = [f"tenant{n}" for n in range(count)]
    for tenant in tenants:
        system.trigger(tenant=tenant, input_mapping={})
    for _ in range(3):
        for tenant in tenants:
            system.emit(tenant=tenant)
        system.dispatch()


def _observed_types(system, count):
    emit_many(system, count, lambda n: {"type": f"kind{n}", "data": {"n": n}}, decide=True)
    system.get(f"{TRIGGERS}/events/types?query=kind")


def _through(fields):
    """That many events wait, are decided and launched, and then their timers run out."""

    def work(system, count):
        system.trigger(input_mapping={}, **fields(count))
        emit_many(system, count)
        system.dispatch()
        system.skip(61)
        system.dispatch("decide")

    return work


CASES = {
    "items in an event": (_event_size, 6_000),
    "events in a batch": (_batch_size, 50),
    "values in a filter": (_trigger_size, 600),
    "triggers": (_triggers, 200),
    "fan-out of one event": (_fan_out, 100),
    "wildcard triggers": (_wildcard_triggers, 2),
    "tenants": (_tenants, 30),
    "observed types": (_observed_types, 100),
    "undecided events": (_through(lambda _: {"event_type": "other"}), 3_000),
    "queued firings": (_through(lambda _: {}), 1_000),
    "dedup keys": (
        _through(lambda _: {"dedup_key": KEYED["key"], "dedup_window_seconds": 60}),
        500,
    ),
    "deadlines": (
        _through(
            lambda _: {
                "deadman_config": {"watch_event_type": "thing", "within_seconds": 60, **KEYED}
            }
        ),
        1_000,
    ),
    "held batches": (_through(lambda _: {"debounce": {"seconds": 60, **KEYED}}), 1_000),
    "events in a held batch": (_through(lambda _: {"debounce": {"seconds": 60}}), 1_000),
    "a threshold's count": (
        _through(lambda count: {"threshold": {"count": count, "within_seconds": 60}}),
        1_000,
    ),
    "a throttle's limit": (
        _through(
            lambda count: {"throttle": {"limit": count, "period_seconds": 60, "excess": "drop"}}
        ),
        1_000,
    ),
}


def ratios(redis_url, name, share=1):
    work, full_size = CASES[name]
    usual = max(2, round(full_size * share))
    sizes = (usual, usual * FACTOR)
    with redis.Redis.from_url(redis_url) as client:
        # A machine's speed can halve between two runs, which is all the room that there is.
        times = [[_seconds(client, redis_url, work, n) for n in sizes] for _ in range(_ROUNDS)]
        less, more = (_bytes(client, redis_url, work, n) for n in sizes)
    seconds = median(larger / smaller for smaller, larger in times)
    return Cost(seconds, more[0] / less[0], more[1] / less[1])


def _seconds(client, redis_url, work, size):
    with closing(System(redis_url)) as system:
        client.flushall()
        gc.collect()
        began = time.process_time() + _server_seconds(client)
        work(system, size)
        return time.process_time() + _server_seconds(client) - began


def _bytes(client, redis_url, work, size):
    """The process's and the store's. It is a run of its own, since tracing distorts time."""
    with closing(System(redis_url)) as system:
        client.flushall()
        tracemalloc.start()
        work(system, size)
        _, process_bytes = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return process_bytes, sum(client.memory_usage(key, samples=0) for key in _kept(client))


def _kept(client):
    return [key for key in client.scan_iter(count=1_000) if b":seen:" not in key]


def _server_seconds(client):
    used = client.info("cpu")
    return used["used_cpu_sys"] + used["used_cpu_user"]
