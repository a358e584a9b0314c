"""Starting queued firings at 50 ms a call, beside as many threads that only call boto3.

The same again with a `concurrency` key for each firing.
"""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import boto3
from botocore.config import Config

from tests.bench.dispatcher import NO_PACE, dispatcher
from tests.bench.figures import Figure, rates_compared
from tests.bench.orders import orders, trigger_for
from tests.bench.rig import Rig, new_rig
from tests.bench.stand_in import StandIn, stand_in
from tests.bench.timing import alternate, pooled
from tests.support.dev import until
from tocsin.service.dispatcher import launcher

FIRINGS = 1_500
LATENCY = 0.05
ROUNDS = 2
THREADS = launcher.THREADS["workflows"] // 3
"""As many as one target may have."""
MACHINE = "arn:aws:states:us-east-1:123456789012:stateMachine:bare"


def queue_firings(rig: Rig, count: int, **fields) -> None:
    rig.trigger("shop", **trigger_for(0), **fields)
    rig.accept("shop", orders(count, accounts=1))
    rig.decide(["shop"])
    rig.save()


def steady_rate(aws: StandIn) -> float:
    """Leaves out the first fifth, in which either side opens its connections."""
    starts = aws.starts()
    assert sorted(start.order for start in starts) == list(range(FIRINGS))
    assert not aws.counts()["repeated"]
    steady = starts[FIRINGS // 5 :]
    return (len(steady) - 1) / (steady[-1].at - steady[0].at)


def bare_rate() -> float:
    def start(number):
        given = json.dumps({"order": number, "total": 100.5})
        client.start_execution(stateMachineArn=MACHINE, name=f"bare-{number:032}", input=given)

    config = Config(max_pool_connections=THREADS, proxies={})
    with stand_in(LATENCY) as aws:
        client = boto3.client("stepfunctions", endpoint_url=aws.url, config=config)
        with closing(client), ThreadPoolExecutor(THREADS) as threads:
            list(threads.map(start, range(FIRINGS)))
        return steady_rate(aws)


def dispatcher_rate(rig: Rig) -> float:
    rig.restore()
    with stand_in(LATENCY) as aws, dispatcher(rig.url, aws.url, **NO_PACE):
        aws.wait_for(FIRINGS)
        # Recording must have kept up with starting.
        until(lambda: rig.queued(["shop"]) == 0, timeout=0.5)
        return steady_rate(aws)


def sample() -> list[list[float]]:
    with new_rig() as plain_rig, new_rig() as keyed_rig:
        queue_firings(plain_rig, FIRINGS)
        queue_firings(keyed_rig, FIRINGS, firing_key="{{data.order}}", concurrency={"limit": 1})
        return alternate(
            ROUNDS,
            bare_rate,
            lambda: dispatcher_rate(plain_rig),
            lambda: dispatcher_rate(keyed_rig),
            warm_up=False,
        )


def figures(samples: list[list[list[float]]]) -> list[Figure]:
    bare, plain, keyed = pooled(samples)
    compared = partial(rates_compared, what="starts", at_least=0.8)
    return [
        compared("Launching / bare boto3 threads", plain, bare),
        compared("Launching with a concurrency key / without", keyed, plain),
    ]
