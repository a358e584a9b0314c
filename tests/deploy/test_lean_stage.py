"""A lean stage that never ticks, so that only a wake-up call can start its dispatcher."""

import time

import pytest

from tests.deploy.stage import TICK_SECONDS, Stage
from tests.deploy.waiting import eventually
from tocsin.service.context.waking import SECONDS_AFTER_A_FAILURE


@pytest.fixture(scope="module")
def lean(cloud, template_of):
    template = template_of("lean", lean=True)
    [ticks] = [
        one for one in template["Resources"].values() if one["Type"] == "AWS::Scheduler::Schedule"
    ]
    ticks["Properties"]["State"] = "DISABLED"
    return Stage(cloud, "lean", template)


def wait_until_resting(cloud, store):
    """And until the last call or poll no longer spares the functions another call."""

    def is_resting():
        keys = store.admin.keys("lean:*:dispatcher")
        promised = [int(store.admin.hget(key, "awake_until") or 0) for key in keys]
        is_expected = max(promised, default=0) > time.time() * 1000
        return not (is_expected or cloud.is_running("lean-dispatcher"))

    eventually(is_resting, "the dispatcher to rest", TICK_SECONDS)


def test_an_emit_wakes_the_dispatcher_and_a_lost_call_loses_no_work(lean, cloud, store):
    for name in ("first", "second"):
        lean.add_trigger(name, event_type=name, target_name="review", args={"number": 1})
    wait_until_resting(cloud, store)
    with cloud.denying("lean-emit", "lambda:InvokeFunction"):
        lean.emit("first", {})
    calls_again_at = time.monotonic() + SECONDS_AFTER_A_FAILURE
    [warning] = cloud.logged("lean-emit", "dispatcher not woken")
    assert "AccessDenied" in warning["error"]
    wait_until_resting(cloud, store)
    eventually(lambda: time.monotonic() > calls_again_at, "emit to call again", TICK_SECONDS)
    assert lean.status()["backlog"] == 1

    lean.emit("second", {})

    assert lean.firing("second", "succeeded")["output"] == {"approved": 1}
    lean.firing("first", "succeeded")


def test_a_webhook_wakes_it_once_it_rests_again(lean, cloud, store):
    wait_until_resting(cloud, store)

    lean.deliver_pull_request()

    assert lean.firing("on-pull-request", "succeeded")["output"] == {"approved": 7}
