"""The processor time of all of `tocsin dev` for one event and its HTTP call, beside 9e61f08's."""

import tempfile
from collections import Counter
from functools import partial
from pathlib import Path
from statistics import median

import psutil

from tests.bench.figures import Figure, times_compared
from tests.bench.shop import Shop, open_shop
from tests.bench.timing import alternate
from tests.support.releases import COMMITS, Release

EVENTS, PER_SECOND, ROUNDS = 100, 50, 21
PARTS = ("dispatcher", "emit", "-server")


def seconds_by_part(shop: Shop) -> Counter:
    gateway = psutil.Process(shop.dev.process.pid)
    seconds = Counter()
    for process in (gateway, *gateway.children(recursive=True)):
        command = " ".join(process.cmdline())
        part = next((name for name in PARTS if name in command), "the rest")
        seconds[part] += sum(process.cpu_times()[:2])
    return seconds


def cost(shop: Shop, spent: Counter) -> float:
    """At a pace at which no two events share any work."""
    before = seconds_by_part(shop)
    shop.latencies(EVENTS, PER_SECOND)
    used = seconds_by_part(shop) - before
    spent.update(used)
    return used.total() / EVENTS


def run() -> list[Figure]:
    spent = Counter()
    with (
        tempfile.TemporaryDirectory() as folder,
        Release(COMMITS[2], Path(folder)) as release,
        open_shop(to_http=True, **release.environment) as old,
        open_shop(to_http=True) as new,
    ):
        ours, theirs = alternate(ROUNDS, partial(cost, new, spent), partial(cost, old, Counter()))
    names = {"dispatcher": "the dispatcher", "emit": "emit", "-server": "Redis"}
    each = 1000 * median(ours) / spent.total()
    return [
        times_compared("Processor time for one event / 9e61f08's", ours, theirs, at_most=0.35),
        *(
            Figure(f"Of that, {names.get(part, 'the local gateway')}", seconds * each, "", "ms")
            for part, seconds in spent.most_common()
        ),
    ]
