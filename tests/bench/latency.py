"""From sending an emit to StartExecution at 100 events a second, beside an emit's round trip."""

from statistics import median

from tests.bench.figures import Figure
from tests.bench.orders import order
from tests.bench.shop import open_shop
from tests.bench.timing import p99
from tests.bench.web import send_all

PER_SECOND = 100
ROUNDS = 4


def run() -> list[Figure]:
    round_trips, latencies = [], []
    with open_shop() as shop:
        for _ in range(ROUNDS):
            # These fire nothing, so that no launching slows the side that is the yardstick.
            unheard = (order(number, "visitor") for number in range(PER_SECOND))
            round_trips += [one.round_trip for one in send_all(shop.emit, unheard, PER_SECOND)]
            latencies += shop.latencies(3 * PER_SECOND, PER_SECOND)
    trip = median(round_trips)
    return [
        Figure(
            f"Emit to start, {which} / an emit's round trip",
            value / trip,
            f"{value * 1000:.1f} and {trip * 1000:.1f} ms",
            at_most=target,
        )
        for which, value, target in [("median", median(latencies), 4), ("p99", p99(latencies), 20)]
    ]
