"""From an emit to its HTTP call: `tocsin dev` beside Restate, DBOS and a bare relay."""

import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from statistics import median

from tests.bench.figures import Figure, rates_compared, times_compared
from tests.bench.peers import servers
from tests.bench.processes import ROOT
from tests.bench.shop import Shop, open_shop
from tests.bench.timing import alternate, pooled

Sample = dict[str, dict[str, list[float]]]
"""The rounds of one start of all the servers, by work and by side."""

ROUNDS = 4
SINGLY = {"Tocsin": 600, "Restate": 600, "DBOS": 150, "a bare relay": 1_000}
BATCHED = {"Tocsin": 1_600, "Restate": 1_600, "DBOS": 200}
"""The events of a round: about a second's worth, or its start and end would decide the rate."""
UNHURRIED = dict.fromkeys(BATCHED, 20)
SECONDS_TO_SETTLE = 0.3
"""A side goes on recording after its last call, which would slow the side that comes next."""
# PostgreSQL does not run as root, so root keeps its other users.
UNSHARE = ["unshare", "--net", *(["--map-current-user", "--keep-caps"] if os.geteuid() else [])]


def rate(shop: Shop, events: int, at_once: int) -> float:
    reached = shop.rate(events, at_once)
    time.sleep(SECONDS_TO_SETTLE)
    return reached


def latency(shop: Shop, events: int) -> float:
    """At a pace that none has to queue for."""
    return median(shop.latencies(events, per_second=25))


def take_turns(
    shops: dict[str, Shop], events: dict[str, int], work: Callable[[Shop, int], float]
) -> dict[str, list[float]]:
    turns = {name: partial(work, shops[name], events[name]) for name in shops if name in events}
    return dict(zip(turns, alternate(ROUNDS, *turns.values()), strict=True))


def measure(*, with_restate: bool) -> Sample:
    sides = {"Tocsin": partial(open_shop, to_http=True), "Restate": servers.restate}
    sides |= {"DBOS": servers.dbos, "a bare relay": servers.relay}
    if not with_restate:
        del sides["Restate"]
    with ExitStack() as opened:
        shops = {name: opened.enter_context(side()) for name, side in sides.items()}
        return {
            "one": take_turns(shops, SINGLY, partial(rate, at_once=1)),
            "50": take_turns(shops, BATCHED, partial(rate, at_once=50)),
            "latency": take_turns(shops, UNHURRIED, latency),
        }


def sample() -> Sample:
    """All of them run in one network namespace, which has only loopback."""
    servers.install()
    if subprocess.run([*UNSHARE, "true"]).returncode != 0:
        print("Restate is left out: it cannot be confined to loopback here.", file=sys.stderr)
        return measure(with_restate=False)
    command = [*UNSHARE, sys.executable, "-m", "tests.bench.peers.confined"]
    return pickle.loads(subprocess.check_output(command, cwd=ROOT))


def figures(samples: list[Sample]) -> list[Figure]:
    def rounds(work, peer):
        return pooled([[one[work]["Tocsin"], one[work][peer]] for one in samples])

    def rates(at_once, peer, target):
        name = f"Rate, {at_once} to a request / {peer}"
        return rates_compared(name, *rounds(at_once, peer), at_least=target)

    def beside(peer, one=None, fifty=None, wait=None):
        return [
            rates("one", peer, one),
            rates("50", peer, fifty),
            times_compared(f"Median latency / {peer}", *rounds("latency", peer), at_most=wait),
        ]

    restate = beside("Restate", 1.1, 1.5, 0.9) if "Restate" in samples[0]["one"] else []
    return [*restate, *beside("DBOS"), rates("one", "a bare relay", 0.5)]
