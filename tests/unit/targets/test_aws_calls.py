"""Calls to AWS through the real boto3 client, against a server on loopback."""

import json
import socket
import time
from contextlib import closing

import pytest

from tests.support.receiver import Receiver, answer
from tocsin.model.settings import Settings
from tocsin.service.context import Tocsin
from tocsin.targets.aws import Aws, Place
from tocsin.targets.clients import new_client
from tocsin.targets.failure import TargetError
from tocsin.targets.types import workflow

MACHINE = "arn:aws:states:eu-west-1:111122223333:stateMachine:report"
STARTED = json.dumps({"executionArn": "arn:aws:states:::execution:report:acme-1"}).encode()


@pytest.fixture(autouse=True)
def on_lambda(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("AWS_LAMBDA_FUNCTION_NAME", "dispatcher")
    monkeypatch.setenv("_X_AMZN_TRACE_ID", "Root=1-of-the-function")


@pytest.fixture
def states(monkeypatch):
    with Receiver() as states:
        monkeypatch.setenv("AWS_ENDPOINT_URL", states.url)
        yield states


@pytest.fixture
def aws(states):
    with closing(new_client("stepfunctions", "eu-west-1", 1)) as client:
        yield Aws(lambda *_: client)


def test_an_events_trace_is_not_hidden_by_the_functions_own(states, aws):
    states.answers.append(answer(200, STARTED))

    workflow.start_execution(aws, MACHINE, "acme-1", "{}", traceHeader="Root=1-a")

    [got] = states.received
    assert json.loads(got.body)["traceHeader"] == "Root=1-a"
    assert "x-amzn-trace-id" not in got.headers


def test_a_sender_waits_only_a_second_for_a_wake_up_call(states):
    tocsin = Tocsin.of(Settings())
    with closing(tocsin.aws_for_waking._client(Place("lambda", "eu-west-1"))) as client:
        assert (client.meta.config.connect_timeout, client.meta.config.read_timeout) == (1, 1)


def test_a_wake_up_call_does_not_carry_the_senders_trace(states):
    states.answers.append(answer(202, b""))
    aws, place = Aws.for_waking(), Place("lambda", "eu-west-1")
    with closing(aws._client(place)):
        aws.call(place, "invoke", {}, FunctionName="dispatcher", InvocationType="Event")
    [got] = states.received
    assert "x-amzn-trace-id" not in got.headers


def refusal(code):
    return answer(
        400, json.dumps({"__type": f"com.amazonaws.swf#{code}", "message": "no"}).encode()
    )


def hang_up(handler):
    handler.close_connection = True


@pytest.mark.parametrize(
    ("reply", "kind", "was_refused"),
    [
        (refusal("ThrottlingException"), "throttled", True),
        (refusal("StateMachineDoesNotExist"), "missing", True),
        (refusal("AccessDeniedException"), "denied", True),
        (answer(503, b"<html><body>Busy</body></html>"), "passing", False),
        (hang_up, "passing", False),
    ],
)
def test_a_failure_is_sorted_and_not_tried_again(states, aws, reply, kind, was_refused):
    states.answers.append(reply)

    with pytest.raises(TargetError) as failure:
        workflow.start_execution(aws, MACHINE, "acme-1", "{}")

    assert (failure.value.kind, failure.value.was_refused) == (kind, was_refused)
    assert len(states.received) == 1


def test_a_connection_is_used_again_but_not_after_a_freeze(states, aws, monkeypatch):
    states.answers += [answer(200, STARTED)] * 3
    began = time.time()

    for seconds in (0, 5, 400):
        monkeypatch.setattr(time, "time", lambda seconds=seconds: began + seconds)
        workflow.start_execution(aws, MACHINE, "acme-1", "{}")

    first, second, third = (got.client_port for got in states.received)
    assert first == second != third


def test_a_start_that_never_left_is_known_to_have_had_no_effect(monkeypatch):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        monkeypatch.setenv("AWS_ENDPOINT_URL", "http://{}:{}".format(*not_listening.getsockname()))

        with pytest.raises(TargetError) as failure:
            workflow.start_execution(Aws(), MACHINE, "acme-1", "{}")

    assert (failure.value.kind, failure.value.was_refused) == ("passing", True)
