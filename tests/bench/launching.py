"""Starting queued firings at 50 ms a call, beside threads that only call boto3."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import boto3
from botocore.config import Config

from tests.bench.dispatcher import NO_PACE, dispatcher
from tests.bench.figures import Figure
from tests.bench.orders import orders, trigger_for
from tests.bench.rig import Rig, new_rig
from tests.bench.stand_in import StandIn, stand_in
from tests.bench.timing import medians
from tests.support.dev import until
from tocsin.targets.aws import CONNECTIONS

FIRINGS = 3_000
LATENCY = 0.05
MACHINE = "arn:aws:states:us-east-1:123456789012:stateMachine:bare"


def queue_firings(rig: Rig, count: int) -> None:
    rig.trigger("shop", **trigger_for(0))
    rig.accept("shop", orders(count, accounts=1))
    rig.decide(["shop"])
    rig.save()


def steady_rate(aws: StandIn) -> float:
    """Leaves out the first tenth, in which either side opens its connections."""
    starts = aws.starts()
    assert sorted(start.order for start in starts) == list(range(FIRINGS))
    assert not aws.counts()["repeated"]
    steady = starts[FIRINGS // 10 :]
    return (len(steady) - 1) / (steady[-1].at - steady[0].at)


def bare_rate() -> float:
    def start(number):
        given = json.dumps({"order": number, "total": 100.5})
        client.start_execution(stateMachineArn=MACHINE, name=f"bare-{number:032}", input=given)

    config = Config(max_pool_connections=CONNECTIONS, proxies={})
    with stand_in(LATENCY) as aws:
        client = boto3.client("stepfunctions", endpoint_url=aws.url, config=config)
        with closing(client), ThreadPoolExecutor(CONNECTIONS) as threads:
            list(threads.map(start, range(FIRINGS)))
        return steady_rate(aws)


def dispatcher_rate(rig: Rig) -> float:
    rig.restore()
    with stand_in(LATENCY) as aws, dispatcher(rig.url, aws.url, **NO_PACE):
        aws.wait_for(FIRINGS)
        # Recording must have kept up with starting.
        until(lambda: rig.queued(["shop"]) == 0, timeout=0.5)
        return steady_rate(aws)


def run() -> list[Figure]:
    with new_rig() as rig:
        queue_firings(rig, FIRINGS)
        bare, ours = medians(3, bare_rate, lambda: dispatcher_rate(rig), warm_up=False)
    detail = f"{ours:,.0f} and {bare:,.0f} starts/s"
    return [Figure("Launching / bare boto3 threads", ours / bare, detail, at_least=0.8)]
