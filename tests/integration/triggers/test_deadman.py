"""Deadman switches: every alarm that is due, and no other."""

from itertools import product

import pytest

from tests.support.step_functions import aws_error
from tests.support.system import TRIGGERS, millis
from tocsin.model.errors import UnavailableError
from tocsin.service.pipeline.deadman_wait import wake
from tocsin.service.pipeline.decide import decide_batch

DAY = 86_400
ORDERS = {
    "after_event_type": "placed",
    "watch_event_type": "shipped",
    "key": "{{data.id}}",
    "on_match": "disarm",
}


def switch(system, **config):
    config = {"watch_event_type": "beat", "within_seconds": 60} | config
    return system.trigger(deadman_config=config, input_mapping={"alarm": "{{data}}"})


def alarms(system, field="deadline"):
    return [given["alarm"][field] for given in system.inputs()]


def end_wait(system, wait):
    """What Step Functions does when the wait's time comes."""
    given = wait.input
    system.now = max(system.now, millis(given["until"]))
    wait.status = "SUCCEEDED"
    wake(system.tocsin, given["tenant"], given["scope"], millis(given["until"]), seconds=30)


def test_it_is_armed_from_creation_recurs_and_recovers(system):
    assert switch(system)["kind"] == "proactive"
    system.run(130)
    system.emit("beat")
    system.run(50)
    assert alarms(system) == [system.time(60), system.time(120)]
    (recovered,) = system.events("deadman.recovered")
    assert recovered["data"]["last_seen"] == system.time(130)
    system.run(11)
    assert alarms(system, "last_seen") == [None, None, system.time(130)]


def test_an_event_accepted_in_time_raises_no_alarm_however_late_the_dispatcher(system):
    switch(system)
    system.run(20)
    for _ in range(20):
        system.skip(40)
        system.post("/api/events", [{"type": "noise"}] * 99 + [{"type": "beat"}]).expect(202)
    system.skip(59)
    system.dispatch()
    assert alarms(system) == []


def test_an_event_at_the_deadline_is_in_time_and_one_after_it_is_not(system):
    switch(system)
    system.run(60)
    system.emit("beat")
    system.skip(60.001)
    system.emit("beat")
    system.dispatch()
    assert alarms(system) == [system.time(120)]


def test_nothing_can_arrive_before_an_alarm_that_has_gone_out(system):
    switch(system, recurring=False)
    system.skip(61)
    system.dispatch()
    system.skip(-30)
    assert int(system.emit("beat").split("-")[0]) == millis(system.time(61))


def test_one_type_can_arm_and_feed(system):
    switch(system, after_event_type="beat")
    positions = []
    for _ in range(3):
        positions.append(system.emit("beat"))
        system.run(50)
    system.run(75)
    assert alarms(system) == [system.time(160), system.time(220)]
    assert system.verdicts(*positions) == ["armed", "reset", "reset"]


def test_the_senders_clock_decides_nothing(system):
    switch(system, after_event_type="go", recurring=False)
    system.emit("go", time=system.time(3600))
    system.run(500)
    assert alarms(system) == [system.time(60)]


def test_each_key_has_its_own_deadline(system):
    switch(system, **ORDERS)
    placed = [system.emit("placed", {"id": order}) for order in (1, 2)]
    system.run(30)
    again, shipped = system.emit("placed", {"id": 2}), system.emit("shipped", {"id": "1"})
    keyless = system.emit("placed", {})
    system.run(300)
    assert system.verdicts(again, shipped, keyless) == ["armed", "disarmed", "error"]
    assert [given["alarm"] for given in system.inputs()] == [
        {
            "trigger_name": "t",
            "key": "2",
            "deadline": system.time(60),
            "last_seen": None,
            "watch_event_type": "shipped",
            "armed_by": {"position": placed[1], "type": "placed", "data": {"id": 2}},
        }
    ]


def test_a_watched_event_up_to_one_window_early_counts(system):
    switch(system, **ORDERS | {"after_key": "{{data.order.id}}"})
    system.emit("shipped", {"id": "too early"})
    system.run(2)
    system.emit("shipped", {"id": "early"})
    system.run(59)
    for order in ("early", "too early"):
        system.emit("placed", {"order": {"id": order}})
    system.run(300)
    assert alarms(system, "key") == ["too early"]


def test_without_an_after_event_a_key_is_armed_by_its_first_beat(system):
    switch(system, key="{{data.host}}", recurring=False, watch_filter={"data.ok": [True]})
    system.run(100)
    for host in "ab":
        system.emit("beat", {"host": host, "ok": True})
    system.run(30)
    system.emit("beat", {"host": "a", "ok": True})
    ignored = system.emit("beat", {"host": "b", "ok": False})
    system.run(300)
    assert list(zip(alarms(system, "key"), alarms(system), strict=True)) == [
        ("b", system.time(160)),
        ("a", system.time(190)),
    ]
    assert system.verdict(ignored)["reason"].startswith("watch_filter: data.ok")


def test_a_switch_on_every_type_is_not_fed_by_its_own_alarm(system):
    switch(system, watch_event_type="*")
    system.run(125)
    assert (len(alarms(system)), system.events("deadman.recovered")) == (2, [])


def test_deadlines_are_listed_stood_down_and_kept_through_a_pause(system):
    switch(system, **ORDERS)
    for order in ("a,b c", "x" * 200, "last"):
        system.emit("placed", {"id": order})
        system.run(1)
    system.delete(f"{TRIGGERS}/t/deadlines?key=a,b%20c").expect(204)
    assert system.delete(f"{TRIGGERS}/t/deadlines?key=other").status == 404
    system.edit(description="leaves the deadlines alone")
    waiting = {"last_seen": None, "status": "waiting", "alarmed_at": None}
    assert system.get(f"{TRIGGERS}/t/deadlines?limit=1") == {
        "items": [{"key": "x" * 200, "deadline": system.time(61), **waiting}],
        "total": 2,
    }
    system.edit(is_active=False)
    system.edit(is_active=True)
    system.run(300)
    assert alarms(system) == [system.time(61), system.time(62)]


def test_past_the_limit_on_deadlines_the_verdict_is_error(make_system):
    system = make_system(limits={"keys_per_trigger": 2})
    switch(system, **ORDERS)
    first = system.emit("placed", {"id": 1})
    system.dispatch()
    more = [system.emit("placed", {"id": order}) for order in (2, 3)]
    system.dispatch()
    assert system.verdicts(first, *more) == ["armed", "armed", "error"]


def test_more_deadlines_than_a_batch_holds_keep_their_place_in_the_log(system):
    switch(system, **ORDERS)
    for start in range(0, 2500, 500):
        batch = [{"type": "placed", "data": {"id": n}} for n in range(start, start + 500)]
        system.post("/api/events", batch).expect(202)
    system.dispatch()
    system.skip(60)
    system.emit("shipped", {"id": 999})
    system.skip(1)
    system.emit("shipped", {"id": 998})
    system.dispatch()
    assert sorted(map(int, alarms(system, "key"))) == [n for n in range(2500) if n != 999]


def test_an_alarm_goes_out_through_the_wait_with_the_dispatcher_stopped(system):
    switch(system, recurring=False)
    system.run(1)
    system.skip(29)
    system.emit("beat")
    end_wait(system, system.waits()[0])
    assert alarms(system) == []
    end_wait(system, system.waits()[1])
    assert alarms(system) == [system.time(90)]
    assert [wait.input["until"] for wait in system.waits()] == [system.time(61), system.time(91)]


def test_a_wait_asks_to_be_retried_when_its_alarm_could_not_start(system):
    switch(system, recurring=False)
    system.run(1)
    system.aws.fail_next(aws_error("InternalError", 500))
    with pytest.raises(UnavailableError):
        end_wait(system, system.waits()[0])
    system.skip(2)
    end_wait(system, system.waits()[0])
    assert len(alarms(system)) == 1


def test_a_wait_also_fires_what_listens_for_its_alarm_being_dead(system):
    system.aws.missing.add(f"{system.settings.prefix}_default_gone")
    config = {"watch_event_type": "beat", "within_seconds": 60, "recurring": False}
    system.trigger(deadman_config=config, target_name="gone")
    system.trigger("fall-back", event_type="firing.dead")
    system.run(1)
    end_wait(system, system.waits()[0])
    assert system.statuses() == ["dead", "started"]


def test_the_dispatcher_covers_a_lost_wait_and_starts_another(system):
    switch(system)
    system.run(60.001)
    assert (len(alarms(system)), len(system.waits())) == (1, 1)
    system.run(35)
    assert system.waits()[1].input["until"] == system.time(121)


def test_many_keys_share_one_wait_that_wakes_at_most_every_five_seconds(system):
    switch(system, key="{{data.id}}", recurring=False)
    for n in range(30):
        system.emit("beat", {"id": n})
        system.run(0.5)
    assert len(system.aws.calls) == 1
    while running := [wait for wait in system.waits() if wait.status == "RUNNING"]:
        (wait,) = running
        end_wait(system, wait)
    assert len(alarms(system)) == 30
    assert [wait.input["until"] for wait in system.waits()] == [
        system.time(s) for s in (61, 66, 71, 76)
    ]


def test_a_window_longer_than_an_execution_may_live_takes_several_waits(system):
    switch(system, within_seconds=366 * DAY, recurring=False)
    system.run(1)
    while not alarms(system):
        assert millis(system.waits()[-1].input["until"]) - system.now <= 31 * DAY * 1000
        end_wait(system, system.waits()[-1])
    assert alarms(system) == [system.time(366 * DAY)]


@pytest.mark.parametrize(
    "changes",
    [
        None,
        {"deadman_config": {"watch_event_type": "pulse", "within_seconds": 600}},
    ],
)
def test_a_wait_left_over_from_an_earlier_trigger_does_nothing(system, changes):
    switch(system)
    system.run(1)
    if changes:
        system.put(f"{TRIGGERS}/t?drop_pending=true", changes).expect(200)
    else:
        system.delete(f"{TRIGGERS}/t")
    system.dispatch()
    before = len(system.waits())
    end_wait(system, system.waits()[0])
    assert (alarms(system), len(system.waits())) == ([], before)


def test_a_watched_event_counts_even_if_it_looks_like_an_after_event_without_its_key(system):
    config = {"after_event_type": "*", "after_key": "{{data.order}}"}
    switch(system, **ORDERS | config)
    system.emit("placed", {"order": 1})
    shipped = system.emit("shipped", {"id": 1})
    system.run(100)
    assert (system.verdicts(shipped), alarms(system)) == (["disarmed"], [])


def test_alarms_that_arm_each_other_do_not_nest_without_end(make_system):
    system = make_system(limits={"event_depth": 4})
    config = {"watch_event_type": "never", "within_seconds": 60, "recurring": False}
    for name in "ab":
        system.trigger(name, deadman_config=config | {"after_event_type": "deadman.fired"})
    system.emit("deadman.fired")
    system.run(600)
    raised = system.events("deadman.fired")
    assert len(raised) > 10
    assert max(str(alarm).count("armed_by") for alarm in raised) <= 3


def test_state_has_a_limit_in_bytes_that_frees_as_deadlines_end(make_system):
    system = make_system(limits={"state_bytes": 15_000})
    switch(system, **ORDERS)

    def verdict_for(event_type, order):
        position = system.emit(event_type, {"id": order, "note": "x" * 10_000})
        system.dispatch()
        return system.verdict(position)["verdict"]

    assert [verdict_for("placed", order) for order in (1, 2, 3)] == ["armed", "armed", "error"]
    assert [verdict_for("shipped", 1), verdict_for("placed", 3)] == ["disarmed", "armed"]
    assert verdict_for("placed", 4) == "error"
    system.run(61)
    assert verdict_for("placed", 5) == "armed"


def test_a_batch_ends_when_it_has_read_too_much_state(system):
    switch(system, key="{{data.id}}")
    for n in range(400):
        system.emit("beat", {"id": n, "note": "x" * 60_000})
    system.run(30)
    system.post("/api/events", [{"type": "beat", "data": {"id": n}} for n in range(400)])
    decide_batch(system.tocsin, "default")
    assert 0 < system.get("/api/admin/status")["backlog"] < 400
    system.run(59)
    assert alarms(system) == []


def test_each_side_can_listen_to_a_webhook_and_have_a_condition(system):
    secret = system.post("/api/admin/webhooks", {"name": "shop"}).expect(201)["secret"]
    sides = {"after_webhook": "shop", "after_condition": "data.id < 4"}
    sides |= {"watch_webhook": "shop", "watch_condition": "data.id != 2"}
    switch(system, **ORDERS | sides)
    for name, order in [*product(["placed"], (1, 2, 3, 4)), *product(["shipped"], (1, 2))]:
        body, headers = {"type": name, "id": order}, {"X-Webhook-Secret": secret}
        system.post("/api/webhooks/events/default/shop", body, token=None, headers=headers)
    system.emit("shipped", {"id": 3})
    system.run(61)
    assert alarms(system, "key") == ["2", "3"]
