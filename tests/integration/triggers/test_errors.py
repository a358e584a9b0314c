"""The verdict `error` is never quiet, and costs the event nothing that a corrected one needs."""

import pytest

from tests.support.system import TRIGGERS
from tocsin.engine.watchers.deadman import Deadman

NEEDS_ID = {"firing_key": "{{data.id}}"}
ORDERS = {
    "after_event_type": "placed",
    "watch_event_type": "shipped",
    "key": "{{data.id}}",
    "within_seconds": 60,
    "on_match": "disarm",
}


def last_error(system, name="t"):
    return system.get(f"{TRIGGERS}/{name}")["last_error"]


def test_an_error_shows_on_the_trigger_in_the_status_and_as_an_event(system):
    system.trigger(**NEEDS_ID)
    system.trigger("pager", event_type="trigger.failed", target_name="page")
    first, _ = system.emit(), system.emit()
    system.dispatch()
    reason = system.verdict(first)["reason"]
    assert last_error(system) == reason
    assert system.get("/api/admin/status")["errors"] == 2
    (failed,) = system.events("trigger.failed")
    assert failed["data"] == {"trigger_name": "t", "reason": reason, "position": first}
    assert len(system.executions("page")) == 1


@pytest.mark.parametrize("passing", ["run", "skip"])
def test_it_is_announced_once_an_hour_by_the_events_own_times(system, passing):
    system.trigger(**NEEDS_ID)
    for _ in range(4):
        system.emit()
        getattr(system, passing)(1_800)
    system.dispatch()
    times = [event["time"] for event in system.events("trigger.failed")]
    assert times == [system.time(), system.time(3_600)]


def test_only_the_start_of_a_later_event_clears_it(system):
    system.trigger(**NEEDS_ID)
    system.emit(data={"id": 1})
    system.emit()
    system.dispatch()
    assert "firing_key" in last_error(system)
    system.emit(data={"id": 2})
    system.dispatch()
    assert last_error(system) is None


def test_an_earlier_events_success_leaves_a_failed_runs_error(system):
    system.trigger()
    system.emit(), system.emit()
    system.dispatch()
    earlier, later = system.executions()
    system.finish(later, "FAILED", error="Boom")
    system.finish(earlier)
    assert last_error(system) == "Boom"
    system.emit()
    system.dispatch()
    assert last_error(system) is None


def test_an_earlier_events_start_leaves_the_error_of_a_firing_that_was_made_dead(system):
    system.trigger(input_mapping={"one": "{{data.text}}", "two": "{{data.text}}"})
    system.emit(data={"text": "short"}), system.emit(data={"text": "x" * 150_000})
    system.dispatch()
    started, dead = system.firings()
    assert (dead["status"], started["status"]) == ("dead", "started")
    assert last_error(system) == dead["error"]


@pytest.mark.parametrize(
    "stage",
    [
        {"dedup_key": "{{data.order}}"},
        {"threshold": {"count": 1, "within_seconds": 60}, "dedup_key": "{{data.order}}"},
    ],
)
def test_a_failed_event_spends_no_key(system, stage):
    system.trigger(**NEEDS_ID, **stage)
    sent = [system.emit(data={"order": 7} | more) for more in ({}, {"id": 1}, {"id": 1})]
    system.dispatch()
    assert system.verdicts(*sent) == ["error", "fired", "deduplicated"]


def test_a_failed_event_does_not_use_up_the_count_that_it_completed(system):
    system.trigger(**NEEDS_ID, threshold={"count": 2, "within_seconds": 60})
    sent = [system.emit(data=data) for data in ({"id": 1}, {}, {"id": 1})]
    system.dispatch()
    assert system.verdicts(*sent) == ["held", "error", "fired"]


def test_one_keys_failed_timer_harms_no_other_key(system, monkeypatch):
    system.trigger(deadman_config=ORDERS, input_mapping={"id": "{{data.key}}"})
    for order in "abc":
        system.emit("placed", {"id": order})
    expire = Deadman.expire
    monkeypatch.setattr(
        Deadman,
        "expire",
        lambda self, key, *more: 1 / 0 if key == "b" else expire(self, key, *more),
    )
    system.run(61)
    assert sorted(each["id"] for each in system.inputs()) == ["a", "c"]
    assert system.get(f"{TRIGGERS}/t")["is_active"]
    (failed,) = system.events("trigger.failed")
    assert "its timer failed for the key 'b'" in failed["data"]["reason"]


def test_a_trigger_that_fills_the_state_says_so_and_leaves_room_for_the_others(make_system):
    system = make_system(limits={"state_bytes": 40_000})
    system.trigger("greedy", deadman_config=ORDERS)
    system.trigger("modest", deadman_config=ORDERS | {"after_event_type": "paid"})
    sent = [system.emit("placed", {"id": n}) for n in range(200)]
    late = system.emit("paid", {"id": 1})
    answer = system.emit("shipped", {"id": 0})
    system.dispatch()
    assert system.verdicts(sent[0], sent[-1], answer, trigger="greedy") == [
        "armed",
        "error",
        "disarmed",
    ]
    assert "its share" in last_error(system, "greedy")
    assert system.verdicts(late, trigger="modest") == ["armed"]


def test_a_trigger_whose_state_fills_little_by_little_says_so(make_system):
    system = make_system(limits={"state_bytes": 10_000})
    system.trigger(deadman_config=ORDERS)

    for n in range(100):
        last = system.emit("placed", {"id": n})
        system.dispatch()

    assert system.verdicts(last) == ["error"]
    assert last_error(system) == system.verdict(last)["reason"]
    assert len(system.events("trigger.failed")) == 1
