"""Events to started runs over HTTP: `tocsin dev` beside `prefect server start`."""

from functools import partial
from statistics import median

from tests.bench.dispatcher import NO_PACE
from tests.bench.figures import Figure
from tests.bench.prefect_server import open_prefect_shop
from tests.bench.shop import Shop, open_shop
from tests.bench.timing import medians
from tests.bench.web import send_all

# Each side gets a few seconds' worth.
OUR_EVENTS, THEIR_EVENTS = 1_500, 100
UNHURRIED = 5


def rate(shop: Shop, events: int, at_once: int) -> float:
    numbers = shop.new_numbers(events)
    sent = send_all(shop.place, (numbers[at : at + at_once] for at in range(0, events, at_once)))
    return events / (max(shop.start_times(numbers)) - sent[0].at)


def latency(shop: Shop) -> float:
    """At a pace that neither has to queue for."""
    return median(shop.latencies(2 * UNHURRIED, UNHURRIED))


def compare_rates(tocsin: Shop, prefect: Shop, at_once: int) -> Figure:
    ours, theirs = medians(
        3,
        partial(rate, tocsin, OUR_EVENTS, at_once),
        partial(rate, prefect, THEIR_EVENTS, at_once),
        warm_up=False,
    )
    name = f"Rate over HTTP, {at_once} to a request / Prefect's"
    return Figure(name, ours / theirs, f"{ours:,.0f} and {theirs:.1f} runs/s", at_least=20)


def run() -> list[Figure]:
    with open_prefect_shop() as prefect, open_shop(**NO_PACE) as tocsin:
        ours, theirs = medians(
            3, partial(latency, tocsin), partial(latency, prefect), warm_up=False
        )
        detail = f"{ours * 1000:.1f} and {theirs * 1000:.1f} ms"
        return [
            Figure("Median latency over HTTP / Prefect's", ours / theirs, detail, at_most=0.2),
            compare_rates(tocsin, prefect, at_once=1),
            compare_rates(tocsin, prefect, at_once=50),
        ]
