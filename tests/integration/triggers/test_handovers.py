"""Changing several triggers in one step, by a request or by a pack."""

from unittest.mock import patch

import pytest

from tests.support import packs
from tests.support.races import before_the_next_write
from tests.support.system import TRIGGERS
from tocsin.service.admin import pending_work
from tocsin.service.pipeline.decide import decide_batch
from tocsin.store import definitions, log

ANY, SMALL, LARGE = (
    {"condition": condition, "is_active": True}
    for condition in ("true", "data.total < 10", "data.total >= 10")
)
PAUSED = {"is_active": False}
HANDOVERS = {
    "rename": ({"a": ANY}, {"b": ANY}),
    "split": ({"a": ANY}, {"a": SMALL, "b": LARGE}),
    "merge": ({"a": SMALL, "b": LARGE}, {"a": ANY}),
    "split by a resume": ({"a": ANY, "b": LARGE | PAUSED}, {"a": SMALL, "b": LARGE}),
    "merge by a pause": ({"a": SMALL, "b": LARGE}, {"a": ANY, "b": LARGE | PAUSED}),
    "switch to a standby": ({"a": ANY, "b": ANY | PAUSED}, {"b": ANY}),
    "pause for a new one": ({"a": ANY}, {"a": ANY | PAUSED, "b": ANY}),
    "swap": ({"a": SMALL, "b": LARGE}, {"a": LARGE, "b": SMALL}),
}
PLAIN = {"event_type": "thing", "target_name": "work"}


def change(system, triggers, query="", token=None, **more):
    options = {"token": token} if token else {}
    return system.request("PATCH", TRIGGERS + query, {"triggers": triggers, **more}, **options)


def names(system):
    return [item["name"] for item in system.get(TRIGGERS)["items"]]


def by_request(system, triggers):
    wanted = dict.fromkeys(names(system)) | {trigger["name"]: trigger for trigger in triggers}
    change(system, wanted).expect(200)


def by_pack(system, triggers):
    version = packs.save(system, *triggers)["version"]
    assert packs.install(system, "default", version=version).status in (200, 201)


@pytest.mark.parametrize("make", [by_request, by_pack])
@pytest.mark.parametrize("handover", HANDOVERS)
@pytest.mark.parametrize("moment", ["waiting", "arriving", "just decided"])
def test_each_event_fires_once(system, make, handover, moment):
    def arrive():
        for total in (1, 100):
            system.emit(data={"total": total})
        if moment == "just decided":
            system.dispatch("decide")

    packs.share(system, is_public=True)
    before, after = (
        [
            packs.trigger(name, input_mapping={"total": "{{data.total}}"}, **fields)
            for name, fields in triggers.items()
        ]
        for triggers in HANDOVERS[handover]
    )
    make(system, before)
    if moment == "waiting":
        arrive()
        make(system, after)
    else:
        if make is by_pack:
            packs.save(system, *after)
        with before_the_next_write(arrive):
            make(system, after)
    system.dispatch()
    assert sorted(given["total"] for given in packs.shared_inputs(system)) == [1, 100]


@pytest.mark.parametrize("make", [by_request, by_pack])
def test_an_event_that_is_half_decided_does_not_meet_half_of_a_swap(system, make):
    def decide_for_the_first():
        system.emit(data={"total": 1})
        with patch("tocsin.engine.decide._MOST_RECORDS", 1):
            decide_batch(system.tocsin, "default")
        assert log.is_within_an_event(system.tocsin.store, "default")

    packs.share(system, is_public=True)
    last = packs.trigger("c", **ANY)
    make(system, [packs.trigger("a", **SMALL), packs.trigger("b", **LARGE), last])
    swapped = [packs.trigger("a", **LARGE), packs.trigger("b", **SMALL), last]
    if make is by_pack:
        packs.save(system, *swapped)
    with before_the_next_write(decide_for_the_first):
        make(system, swapped)
    system.dispatch()
    assert sorted(firing["trigger_name"] for firing in system.firings()) == ["a", "c"]


@pytest.mark.parametrize("others", [{}, {"t": None}])
def test_a_new_trigger_does_not_hear_what_came_before_it(system, others):
    system.trigger(event_type="other")
    system.emit()
    change(system, {"new": PLAIN} | others).expect(200)
    system.dispatch()
    assert system.firings() == []


def test_a_paused_successor_starts_nothing(system):
    system.trigger()
    with before_the_next_write(system.emit):
        change(system, {"t": None, "new": PLAIN | {"is_active": False}}).expect(200)
    system.edit("new", is_active=True)
    system.dispatch()
    assert system.firings() == []


def test_one_mistake_or_a_dry_run_changes_nothing(system):
    system.trigger()
    wrong = change(system, {"t": None, "a": PLAIN, "b": PLAIN | {"condition": "data.x >"}})
    assert wrong.refused_fields() == ["triggers.b.condition"]
    change(system, {"a": PLAIN, "missing": None}).expect(404)
    tried = change(system, {"t": None, "a": PLAIN}, "?dry_run=true").expect(200)
    assert ([item["name"] for item in tried["items"]], names(system)) == (["a"], ["t"])


def test_the_mistakes_of_all_the_triggers_are_named_at_once(system):
    wrong = PLAIN | {"condition": "data.x >"}
    answer = change(system, {"a": wrong, "b": PLAIN, "c": wrong})
    assert answer.refused_fields() == ["triggers.a.condition", "triggers.c.condition"]
    assert names(system) == []


def test_a_mistake_is_named_and_not_the_key_that_it_left_taken(system):
    system.trigger("a", key="k")
    answer = change(system, {"a": PLAIN | {"condition": "data.x >"}, "b": PLAIN | {"key": "k"}})
    assert answer.refused_fields() == ["triggers.a.condition"]


def test_pending_work_is_dropped_only_on_request(system):
    packs.share(system, is_public=True)
    change(system, {"overdue": packs.overdue()}).expect(200)
    system.emit("sent", {"id": 1})
    wanted = {"overdue": packs.overdue("{{data.other}}"), "new": PLAIN}
    lost = change(system, wanted).expect(409)["pending"]
    assert lost == ["drops 1 running deadline (trigger overdue)"]
    change(system, wanted, "?drop_pending=true").expect(200)


@pytest.mark.parametrize("query", ["", "?dry_run=true"])
def test_the_answer_says_what_a_delete_drops(system, query):
    packs.share(system, is_public=True)
    change(system, {"overdue": packs.overdue()}).expect(200)
    system.emit("sent", {"id": 1})
    answer = change(system, {"overdue": None, "new": PLAIN}, query).expect(200)
    assert answer["warnings"] == ["drops 1 running deadline (trigger overdue)"]


def test_a_resume_never_goes_back_before_its_pause(system, monkeypatch):
    system.trigger()
    system.trigger("other", event_type="other")
    system.emit()
    system.edit(is_active=False)
    monkeypatch.setattr(pending_work, "_SECONDS_FOR_THE_BACKLOG", 0)
    monkeypatch.setattr(pending_work, "decide_batch", lambda *_: 0)
    wanted = {"t": PLAIN | {"is_active": True}, "other": None}
    change(system, wanted, "?drop_pending=true").expect(200)
    system.dispatch()
    assert len(system.inputs()) == 1
    boundaries = definitions.pauses_of(system.tocsin.store, "default", "t")._boundaries
    assert boundaries == sorted(boundaries)


def test_a_tag_in_a_header_is_not_ignored(system):
    sent = system.request("PATCH", TRIGGERS, {"triggers": {"t": PLAIN}}, headers={"If-Match": "x"})
    assert sent.refused_fields() == ["if_match"]


def test_a_backlog_that_cannot_be_decided_holds_up_only_a_handover(system, monkeypatch):
    system.trigger()
    system.emit()
    monkeypatch.setattr(pending_work, "_SECONDS_FOR_THE_BACKLOG", 0)
    monkeypatch.setattr(pending_work, "decide_batch", lambda *_: 0)
    change(system, {"t": None, "new": PLAIN}).expect(409)
    change(system, {"t": PLAIN | {"is_active": False}}).expect(200)


def test_a_backlog_that_cannot_be_decided_is_waited_for_once(system, monkeypatch):
    system.trigger()
    system.emit()
    waits = []
    monkeypatch.setattr(pending_work, "_SECONDS_FOR_THE_BACKLOG", 0)
    monkeypatch.setattr(pending_work, "decide_batch", lambda *given: waits.append(given) or 0)
    change(system, {"t": None, "new": PLAIN}).expect(409)
    assert len(waits) == 1


def test_a_key_passes_on_whatever_the_order(system):
    system.trigger(key="k")
    change(system, {"new": PLAIN | {"key": "k"}, "t": None}).expect(200)
    assert system.post(TRIGGERS, PLAIN | {"name": "other", "key": "k"}).expect(200)["name"] == "new"


def test_tags_are_checked_again_when_someone_comes_between(system):
    system.trigger()
    tags = {"t": system.request("GET", f"{TRIGGERS}/t").headers["ETag"], "new": None}
    change(system, {"t": PLAIN}, if_match={"t": None}).expect(412)
    with before_the_next_write(lambda: system.edit(description="Theirs")):
        change(system, {"t": None, "new": PLAIN}, if_match=tags).expect(412)
    assert names(system) == ["t"]


@pytest.mark.parametrize("fields", [None, PLAIN, {"condition": "wrong >"}])
def test_a_tenant_cannot_reach_a_packs_trigger(system, fields):
    packs.share(system)
    by_pack(system, [packs.trigger()])
    change(system, {"t": fields}, token=packs.key(system)).expect(403)


def test_too_many_are_refused(system):
    many = {f"t{number}": PLAIN for number in range(501)}
    assert change(system, many).refused_fields() == ["triggers"]
