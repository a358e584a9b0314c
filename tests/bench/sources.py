"""A source's full batch, beside the same events emitted in batches of 500."""

import json
import time
import tracemalloc
from functools import partial

from tests.bench.figures import Figure, rates_compared
from tests.bench.orders import order
from tests.bench.rig import Rig, new_rig
from tests.bench.timing import alternate
from tests.support import records
from tocsin.rules.events.cloudevents import read_events
from tocsin.service.admin import sources
from tocsin.service.pipeline.accept import accept
from tocsin.service.pipeline.consume import consume

RECORDS, BATCH, ROUNDS, TENANTS = 10_000, 500, 12, 400
KINDS = {"SQS": (records.QUEUE, records.sqs), "Kinesis": (records.STREAM, records.kinesis)}


def rate(rig: Rig, arn: str, work, tenant: str = "shop") -> float:
    rig.redis.flushall()
    sources.bind(rig.tocsin, "orders", arn, {"tenant": tenant})
    took = rig.processor_seconds(work)
    assert rig.undecided(["shop", *(f"account-{n}" for n in range(TENANTS))]) == RECORDS
    return RECORDS / took


def run() -> list[Figure]:
    # Small enough that the records come to about the 6 MB of a full batch.
    events = [order(n, f"account-{n % TENANTS}", lines=1) for n in range(RECORDS)]
    figures = []
    with new_rig() as rig:
        tocsin = rig.tocsin

        def emit(bodies):
            for body in bodies:
                sent, _ = read_events({}, body, default_source="", limits=tocsin.settings.limits)
                accept(tocsin, "shop", sent)

        def take(payload):
            assert consume(tocsin, json.loads(payload)) == {"batchItemFailures": []}

        for name, (arn, record) in KINDS.items():
            payload = json.dumps(records.batch(*map(record, range(RECORDS), events)))
            # A queue's ids are remembered, and a stream's are not.
            same = [it | {"id": str(n)} if name == "SQS" else it for n, it in enumerate(events)]
            bodies = [json.dumps(same[n : n + BATCH]).encode() for n in range(0, RECORDS, BATCH)]
            sides = partial(take, payload), partial(emit, bodies)
            rates = alternate(ROUNDS, *(partial(rate, rig, arn, side) for side in sides))
            figures.append(
                rates_compared(f"A source on {name} / emits of 500", *rates, at_least=0.5)
            )

        spread = partial(rate, rig, arn, partial(take, payload), "{{body.data.account}}")
        began = time.monotonic()
        spread()
        took = time.monotonic() - began
        tracemalloc.start()
        spread()
        peak = tracemalloc.get_traced_memory()[1] / 2**20
        tracemalloc.stop()
    detail = f"{RECORDS:,} records, {len(payload) / 2**20:.1f} MiB, {TENANTS} tenants"
    return [
        *figures,
        Figure("A full batch takes, of 29 s", took, detail, "s", at_most=10),
        Figure("A full batch holds, of 1,024 MB", peak, detail, "MiB", at_most=256),
    ]
