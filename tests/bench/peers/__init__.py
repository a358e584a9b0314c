"""From an emit to its HTTP call: `tocsin dev` beside Restate, DBOS and a bare relay."""

import os
import pickle
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from statistics import median

from tests.bench.figures import Figure, rates_compared, times_compared
from tests.bench.peers import servers
from tests.bench.processes import ROOT
from tests.bench.shop import Shop, open_shop
from tests.bench.timing import alternate

STARTS, ROUNDS = 5, 6
"""A server's speed differs from one start to the next, so all are started several times."""
EVENTS = {"Tocsin": 600, "Restate": 600, "DBOS": 150, "a bare relay": 600}
UNHURRIED = 25
# PostgreSQL does not run as root, so root keeps its other users.
UNSHARE = ["unshare", "--net", *(["--map-current-user", "--keep-caps"] if os.geteuid() else [])]


def latency(shop: Shop) -> float:
    """At a pace that none has to queue for."""
    return median(shop.latencies(UNHURRIED, UNHURRIED))


def take_turns(shops: dict[str, Shop], samples: dict[str, list[float]], work: Callable) -> None:
    turns = (partial(work, shop, EVENTS[name]) for name, shop in shops.items())
    for name, taken in zip(shops, alternate(ROUNDS, *turns), strict=True):
        samples[name] += taken


def measure(*, with_restate: bool) -> list[Figure]:
    sides = {"Tocsin": partial(open_shop, to_http=True), "Restate": servers.restate}
    sides |= {"DBOS": servers.dbos, "a bare relay": servers.relay}
    if not with_restate:
        del sides["Restate"]
    singly, batched, latencies = (defaultdict(list) for _ in range(3))
    for _ in range(STARTS):
        with ExitStack() as opened:
            shops = {name: opened.enter_context(side()) for name, side in sides.items()}
            take_turns(shops, singly, lambda shop, events: shop.rate(events, 1))
            take_turns(shops, batched, lambda shop, events: shop.rate(events, 50))
            take_turns(shops, latencies, lambda shop, _: latency(shop))

    def beside(peer, one=None, fifty=None, wait=None):
        def ours_and_theirs(samples):
            return samples["Tocsin"], samples[peer]

        rate = "Rate, {} to a request / " + peer
        return [
            rates_compared(rate.format("one"), *ours_and_theirs(singly), at_least=one),
            rates_compared(rate.format(50), *ours_and_theirs(batched), at_least=fifty),
            times_compared(f"Median latency / {peer}", *ours_and_theirs(latencies), at_most=wait),
        ]

    figures = beside("Restate", 1.1, 1.5, 0.9) if with_restate else []
    return [*figures, *beside("DBOS"), beside("a bare relay", 0.5)[0]]


def run() -> list[Figure]:
    """All of them run in one network namespace, which has only loopback."""
    servers.install()
    if subprocess.run([*UNSHARE, "true"]).returncode != 0:
        print("Restate is left out: it cannot be confined to loopback here.", file=sys.stderr)
        return measure(with_restate=False)
    command = [*UNSHARE, sys.executable, "-m", "tests.bench.peers.confined"]
    return pickle.loads(subprocess.check_output(command, cwd=ROOT))
