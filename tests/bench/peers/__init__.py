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

STARTS, ROUNDS = 8, 4
"""A server's speed differs from one start to the next, so all are started several times."""
SINGLY = {"Tocsin": 600, "Restate": 600, "DBOS": 150, "a bare relay": 1_000}
BATCHED = {"Tocsin": 1_600, "Restate": 1_600, "DBOS": 200}
"""The events of a round: about a second's worth, or its start and end would decide the rate."""
UNHURRIED = dict.fromkeys(BATCHED, 20)
# PostgreSQL does not run as root, so root keeps its other users.
UNSHARE = ["unshare", "--net", *(["--map-current-user", "--keep-caps"] if os.geteuid() else [])]


def latency(shop: Shop, events: int) -> float:
    """At a pace that none has to queue for."""
    return median(shop.latencies(events, per_second=25))


def take_turns(
    shops: dict[str, Shop], events: dict[str, int], samples: dict[str, list[float]], work: Callable
) -> None:
    turns = {name: partial(work, shops[name], events[name]) for name in shops if name in events}
    for name, taken in zip(turns, alternate(ROUNDS, *turns.values()), strict=True):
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
            take_turns(shops, SINGLY, singly, lambda shop, events: shop.rate(events, 1))
            take_turns(shops, BATCHED, batched, lambda shop, events: shop.rate(events, 50))
            take_turns(shops, UNHURRIED, latencies, latency)

    def rate(peer, at_once, samples, target=None):
        name = f"Rate, {at_once} to a request / {peer}"
        return rates_compared(name, samples["Tocsin"], samples[peer], at_least=target)

    def beside(peer, one=None, fifty=None, wait=None):
        name = f"Median latency / {peer}"
        return [
            rate(peer, "one", singly, one),
            rate(peer, 50, batched, fifty),
            times_compared(name, latencies["Tocsin"], latencies[peer], at_most=wait),
        ]

    figures = beside("Restate", 1.1, 1.5, 0.9) if with_restate else []
    return [*figures, *beside("DBOS"), rate("a bare relay", "one", singly, 0.5)]


def run() -> list[Figure]:
    """All of them run in one network namespace, which has only loopback."""
    servers.install()
    if subprocess.run([*UNSHARE, "true"]).returncode != 0:
        print("Restate is left out: it cannot be confined to loopback here.", file=sys.stderr)
        return measure(with_restate=False)
    command = [*UNSHARE, sys.executable, "-m", "tests.bench.peers.confined"]
    return pickle.loads(subprocess.check_output(command, cwd=ROOT))
