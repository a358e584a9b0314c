"""On a lean stage, new work wakes a resting dispatcher, once."""

import json

import pytest
from botocore.exceptions import ReadTimeoutError

from tests.support.step_functions import aws_error
from tocsin.service.dispatcher import invocation
from tocsin.service.dispatcher.invocation import Invocation
from tocsin.store.keys import partition_of
from tocsin.store.tenants import partitions

DISPATCHER = "arn:aws:lambda:us-east-1:123456789012:function:tocsin-dispatcher:live"
PARTITION = partition_of("default")


@pytest.fixture
def wakings():
    return []


@pytest.fixture
def system(make_system, wakings):
    system = make_system(resting_dispatcher=DISPATCHER, workers=4)
    system.aws.invoke = lambda **call: wakings.append(call)
    system.trigger()
    system.run(600)
    wakings.clear()
    return system


def test_a_burst_wakes_the_worker_of_its_tenant_once(system, wakings):
    for _ in range(3):
        system.emit()
    [call] = wakings
    assert (call["FunctionName"], call["InvocationType"]) == (DISPATCHER, "Event")
    assert json.loads(call["Payload"]) == {"worker": PARTITION % 4, "workers": 4, "lean": True}


def test_a_launch_by_hand_wakes_it_and_reading_does_not(system, wakings):
    system.firings()
    assert wakings == []
    system.post("/api/admin/targets/work/launch", {}).expect(202)
    assert len(wakings) == 1


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("POST", "/api/admin/erasures", {"value": "ada@example.com"}),
        ("POST", "/api/admin/erasures", {"value": "ada@example.com", "dry_run": True}),
        ("DELETE", "/api/admin/tenants/default", None),
    ],
)
def test_an_erasure_wakes_it(system, wakings, method, path, body):
    system.request(method, path, body).expect(202)
    assert len(wakings) == 1


def test_an_event_wakes_it_again_as_soon_as_the_run_that_was_called_for_can_have_ended(
    system, wakings
):
    system.emit()
    partitions.poll(system.tocsin.store, PARTITION, "one", takes_over=True, stays_for=2_000)
    system.dispatch()
    system.skip(2)
    system.emit()
    assert len(wakings) == 2


def test_nobody_calls_again_while_it_is_starting(system, wakings):
    for _ in range(5):
        system.emit()
        system.skip(0.9)
    assert len(wakings) == 1


def test_many_tenants_wake_each_worker_once(system, wakings):
    for number in range(40):
        system.emit(tenant=f"cus-{number}")
    assert sorted(json.loads(call["Payload"])["worker"] for call in wakings) == [0, 1, 2, 3]


def test_a_call_that_hangs_is_not_waited_for_again_for_each_tenant(system, wakings):
    def hang(**call):
        wakings.append(call)
        system.skip(10)
        raise ReadTimeoutError(endpoint_url="lambda")

    system.aws.invoke = hang
    for number in range(40):
        system.emit(tenant=f"cus-{number}")
    assert len(wakings) == 1


def test_while_it_is_awake_an_event_costs_nothing_more(system, wakings, monkeypatch):
    store, asked, ask = system.tocsin.store, [], partitions.claim_wake_up
    monkeypatch.setattr(partitions, "claim_wake_up", lambda *it: asked.append(it) or ask(*it))
    partitions.poll(store, PARTITION, "one", takes_over=True, stays_for=2_000)
    for _ in range(4):
        system.emit()
        system.skip(0.5)
    assert (len(asked), wakings) == (1, [])
    system.emit()
    assert len(wakings) == 1


def test_an_invocation_looks_once_more_after_the_time_that_it_promised(system, monkeypatch):
    monkeypatch.setattr(invocation, "_POLL_SECONDS", 0.01)
    promised, poll = [], partitions.poll

    def noting(store, partition, *more, **options):
        promised.extend([options["stays_for"]] if partition == PARTITION else [])
        return poll(store, partition, *more, **options)

    monkeypatch.setattr(partitions, "poll", noting)
    Invocation(system.tocsin).work(60, lean=True)
    assert promised[-3:] == [20, 0, 0]


def test_a_call_that_fails_refuses_no_event_and_is_made_again(system, wakings):
    def refuse(**call):
        wakings.append(call)
        raise aws_error("TooManyRequestsException")

    system.aws.invoke = refuse
    system.emit()
    system.skip(5)
    system.emit()
    assert len(wakings) == 2
    system.dispatch()
    assert len(system.executions()) == 2
