"""A change that would drop pending work, or cut it off, is refused until the user says so."""

import pytest

from tests.support.system import TRIGGERS
from tocsin.model.errors import PendingWorkError
from tocsin.service.admin import pending_work
from tocsin.service.admin.triggers import changes
from tocsin_cli.as_code.apply import ApplyError, apply

BY_ID, OTHER_KEY = {"key": "{{data.id}}"}, {"key": "{{data.other}}"}
SWITCH = BY_ID | {"watch_event_type": ["thing", "more"], "within_seconds": 60, "recurring": False}
STEPS = [{"name": "a", "event_type": "thing"}, {"name": "b", "event_type": "other"}]
JOIN = BY_ID | {"steps": STEPS, "within_seconds": 60}
THRESHOLD = BY_ID | {"count": 3, "within_seconds": 60}
STOP, HALT = {"event_type": "stop"}, {"event_type": "halt"}
CANCELLABLE = {"firing_key": "{{data.id}}", "cancel_on": [{"event_type": ["stop", "halt"]}]}
DELAYED = CANCELLABLE | {"delay": {"seconds": 60}}
HELD = CANCELLABLE | {"debounce": BY_ID | {"seconds": 60}}
REKEYED = {"deadman_config": SWITCH | OTHER_KEY}
FIRINGS_CUT_OFF = "cuts 2 unfinished firings off from cancelling events"


def emit_two_keys(system):
    for number in (1, 2):
        system.emit(data={"id": number})


def pending_keys(system):
    return sorted(item["key"] for item in system.get("/api/admin/pending")["items"])


@pytest.mark.parametrize("is_decided", [True, False])
@pytest.mark.parametrize(
    ("fields", "change", "loss"),
    [
        ({"deadman_config": SWITCH}, REKEYED, "drops 2 running deadlines"),
        (
            {"deadman_config": SWITCH},
            {"deadman_config": SWITCH | {"watch_event_type": "more"}},
            "drops 2 running deadlines",
        ),
        ({"join_config": JOIN}, {"join_config": None, "event_type": "a"}, "drops 2 partial joins"),
        (
            {"join_config": JOIN},
            {"join_config": JOIN | {"order": "sequence"}},
            "drops 2 partial joins",
        ),
        (
            {"threshold": THRESHOLD},
            {"threshold": THRESHOLD | OTHER_KEY},
            "drops 2 threshold counts",
        ),
        (DELAYED, {"cancel_on": None}, FIRINGS_CUT_OFF),
        (DELAYED, {"cancel_on": [STOP]}, FIRINGS_CUT_OFF),
        (DELAYED, {"firing_key": "{{data.other}}"}, FIRINGS_CUT_OFF),
        (HELD, {"cancel_on": None}, "cuts 2 held batches off from cancelling events"),
    ],
)
def test_it_is_refused_however_late_the_dispatcher_is(system, fields, change, loss, is_decided):
    system.trigger(**fields)
    emit_two_keys(system)
    if is_decided:
        system.dispatch()
    for query in ("?dry_run=true", ""):
        refusal = system.put(f"{TRIGGERS}/t{query}", change).expect(409)
        assert refusal["pending"] == [loss]
        assert loss in refusal["detail"]
    assert (pending_keys(system), system.get(f"{TRIGGERS}/t")["version"]) == (["1", "2"], 1)
    assert system.put(f"{TRIGGERS}/t?drop_pending=true", change).expect(200)["effects"][0] == loss


@pytest.mark.parametrize(
    ("fields", "change"),
    [
        ({"dedup_key": "{{data.id}}"}, {"dedup_key": "{{data.other}}"}),
        ({"threshold": THRESHOLD}, {"threshold": None}),
        (HELD, {"debounce": None}),
        (DELAYED, {"cancel_on": [HALT, STOP | {"condition": "data.id > 1"}, {"event_type": "x"}]}),
        (DELAYED, {"firing_key": "{{ event.data.id }}"}),
        (DELAYED | {"cancel_on": None}, {"firing_key": "{{data.other}}"}),
    ],
)
def test_a_change_that_loses_nothing_pending_needs_no_flag(system, fields, change):
    system.trigger(**fields)
    emit_two_keys(system)
    system.dispatch()
    system.put(f"{TRIGGERS}/t", change).expect(200)


def test_a_deadline_that_has_passed_during_an_outage_goes_off_and_is_not_in_the_way(system):
    system.trigger(deadman_config=SWITCH)
    emit_two_keys(system)
    system.dispatch()
    system.skip(100)
    system.edit(**REKEYED)
    system.dispatch()
    assert len(system.inputs()) == 2


def test_events_that_cannot_be_decided_in_time_count_as_pending(system, monkeypatch):
    system.trigger(deadman_config=SWITCH)
    monkeypatch.setattr(pending_work, "_SECONDS_FOR_THE_BACKLOG", 0)
    for _ in range(2):
        system.post("/api/events", [{"type": "noise"}] * 500).expect(202)
    emit_two_keys(system)
    assert "not decided yet" in system.put(f"{TRIGGERS}/t", REKEYED).expect(409)["detail"]


def test_a_deadline_that_is_armed_while_the_change_is_planned_is_not_dropped(system, monkeypatch):
    system.trigger(deadman_config=SWITCH)

    def arm_meanwhile(losses, drop_pending):
        pending_work.refuse_losses(losses, drop_pending=drop_pending)
        emit_two_keys(system)
        system.dispatch()

    monkeypatch.setattr(changes, "refuse_losses", arm_meanwhile)
    assert system.put(f"{TRIGGERS}/t", REKEYED).status == 409


def test_a_rollback_asks_too(system):
    system.trigger(**REKEYED)
    system.edit(deadman_config=SWITCH)
    emit_two_keys(system)
    with system.client() as client:
        with pytest.raises(PendingWorkError, match="drops 2 running deadlines"):
            client.triggers.rollback("t", 1)
        assert client.triggers.rollback("t", 1, drop_pending=True).version == 3


def test_apply_says_so_before_it_changes_anything(system):
    system.trigger(deadman_config=SWITCH)
    emit_two_keys(system)
    other = {"name": "a", "event_type": "thing", "target_name": "work"}
    file = {"triggers": [other, {"name": "t", "target_name": "work"} | REKEYED]}
    with system.client() as client:
        with pytest.raises(ApplyError, match="drops 2 running deadlines; --drop-pending"):
            apply(client, file)
        assert [trigger.name for trigger in client.triggers.all()] == ["t"]
        assert (
            "drops 2 running deadlines"
            in apply(client, file, drop_pending=True).changes[1].warnings
        )
    assert pending_keys(system) == []


@pytest.mark.parametrize(
    ("fields", "loss", "left"),
    [
        (
            {"join_config": JOIN | {"steps": [STEPS[0], STEPS[1] | {"webhook": "shop"}]}},
            "drops 2 partial joins",
            [],
        ),
        (DELAYED | {"cancel_on": [STOP | {"webhook": "shop"}]}, FIRINGS_CUT_OFF, ["1", "2"]),
    ],
)
def test_a_webhook_that_pending_work_needs_is_deleted_only_on_purpose(system, fields, loss, left):
    system.post("/api/admin/webhooks", {"name": "shop"}).expect(201)
    system.trigger(**fields)
    emit_two_keys(system)
    refusal = system.delete("/api/admin/webhooks/shop").expect(409)
    assert refusal["pending"] == [f"{loss} (trigger t)"]
    system.delete("/api/admin/webhooks/shop?drop_pending=true").expect(204)
    assert (system.get(f"{TRIGGERS}/t")["is_active"], pending_keys(system)) == (False, left)


WORK, OFF = "/api/admin/targets/work", {"is_active": False}


@pytest.mark.parametrize(
    ("fields", "held"),
    [
        (HELD, "2 held batches"),
        ({"deadman_config": SWITCH}, "2 running deadlines"),
        ({"join_config": JOIN}, "2 partial joins"),
    ],
)
def test_what_would_end_at_an_inactive_target_is_not_dropped_unasked(system, fields, held):
    system.put("/api/admin/targets/off", OFF).expect(201)
    system.trigger(**fields)
    emit_two_keys(system)
    refusal = system.put(WORK, OFF).expect(409)
    assert refusal["pending"] == [f"leaves {held} without their target (trigger t)"]
    refusal = system.put(f"{TRIGGERS}/t", {"target_name": "off"}).expect(409)
    assert refusal["pending"] == [f"leaves {held} with a target that is not active"]
    forced = system.put(f"{WORK}?drop_pending=true", OFF).expect(201)
    assert forced["warnings"] == [f"leaves {held} without their target (trigger t)"]
    system.put(WORK, {"description": "It is off already."}).expect(200)


def test_a_delayed_firing_starts_though_its_target_has_become_inactive(system):
    system.trigger(**DELAYED)
    emit_two_keys(system)
    system.put(WORK, OFF).expect(201)
    system.run(61)
    assert len(system.inputs()) == 2


@pytest.mark.parametrize(
    "fields", [{"dedup_key": "{{data.id}}"}, {"threshold": THRESHOLD | {"count": 2}}]
)
def test_an_event_for_an_inactive_target_uses_up_no_key_or_count(system, fields):
    system.trigger(**fields)
    if "threshold" in fields:
        system.emit(data={"id": 1})
    system.put(WORK, OFF).expect(201)
    refused = system.emit(data={"id": 1})
    system.dispatch()
    system.put(WORK, {"is_active": True}).expect(200)
    again = system.emit(data={"id": 1})
    system.dispatch()
    assert system.verdicts(refused, again) == ["inactive", "fired"]


@pytest.mark.parametrize(
    ("fields", "warning"),
    [
        ({"deadman_config": SWITCH}, "drops 2 running deadlines"),
        (DELAYED, "cancels 2 firings that are not due yet"),
    ],
)
def test_the_dry_run_of_a_delete_counts_the_work_of_undecided_events(system, fields, warning):
    system.trigger(**fields)
    emit_two_keys(system)
    assert system.delete(f"{TRIGGERS}/t?dry_run=true").expect(200)["warnings"] == [warning]


@pytest.mark.parametrize(
    ("fields", "change", "field", "work"),
    [
        (
            {"deadman_config": SWITCH},
            {"deadman_config": SWITCH | {"watch_filter": {"data.ok": [True]}}},
            "deadman_config.watch_filter",
            "2 running deadlines",
        ),
        (
            {"join_config": JOIN},
            {"join_config": JOIN | {"steps": [STEPS[0], STEPS[1] | {"condition": "data.ok"}]}},
            "join_config.steps.1.condition",
            "2 partial joins",
        ),
        (
            DELAYED,
            {"cancel_on": [{"event_type": ["stop", "halt"], "source_pattern": "shop"}]},
            "cancel_on.0.source_pattern",
            "2 unfinished firings",
        ),
    ],
)
def test_an_edit_says_when_it_narrows_what_is_awaited(system, fields, change, field, work):
    system.trigger(**fields)
    emit_two_keys(system)
    system.dispatch()
    warning = f"{field}: also applies to the events awaited by {work}"
    assert system.edit(**change)["warnings"][0] == warning
    assert warning not in system.edit(**fields)["warnings"]
