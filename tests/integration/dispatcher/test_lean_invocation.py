"""A lean invocation ends when nothing is due before the next tick."""

import pytest

from tocsin.model.errors import UnavailableError
from tocsin.service.dispatcher import invocation
from tocsin.service.dispatcher.invocation import Invocation
from tocsin.service.pipeline import launch
from tocsin.store.keys import partition_of
from tocsin.store.tenants import partitions

MOST_POLLS = 20


@pytest.mark.parametrize(
    ("lean", "due_in", "stays"), [(True, 50, True), (True, 70, False), (False, 70, True)]
)
def test_it_stays_only_for_what_is_due_within_a_minute(system, monkeypatch, lean, due_in, stays):
    monkeypatch.setattr(invocation, "_POLL_SECONDS", 0.01)
    system.trigger(debounce={"seconds": due_in})
    system.emit()
    system.dispatch()
    running, polls = Invocation(system.tocsin), []

    def after_poll():
        polls.append(True)
        if len(polls) == MOST_POLLS:
            running.end()

    running.work(60, after_poll, lean=lean)
    assert (len(polls) == MOST_POLLS) is stays


def test_a_store_that_does_not_answer_is_not_taken_for_an_idle_one(system, monkeypatch):
    monkeypatch.setattr(invocation, "_POLL_SECONDS", 0.01)
    poll, asked = partitions.poll, []

    def poll_through_an_outage(store, partition, *given, **more):
        if partition == partition_of("default"):
            asked.append(True)
            if len(asked) < MOST_POLLS:
                raise UnavailableError("The store is away.")
        return poll(store, partition, *given, **more)

    monkeypatch.setattr(partitions, "poll", poll_through_an_outage)
    Invocation(system.tocsin).work(60, lean=True)
    assert len(asked) >= MOST_POLLS


def due_for_a_lean_dispatcher(system):
    store, ahead = system.tocsin.store, partitions.LEAN_LOOK_AHEAD
    poll = partitions.poll(store, partition_of("default"), "one", takes_over=True, ahead=ahead)
    return [(one.work, one.delay) for one in poll.due]


def deliver_one(system, **fields):
    system.put("/api/admin/targets/work", {"url": "https://example.com/orders"}).expect(201)
    system.trigger(**fields)
    system.emit()
    system.dispatch("decide")
    # As in a dispatcher, whose claim is still open when it last looks at the outbox.
    [call], _ = launch.claim(system.tocsin, "default", 1)
    assert due_for_a_lean_dispatcher(system) == [("launch", 20_000)]
    call()
    assert "delivered" in system.statuses()


def test_a_call_that_has_been_delivered_does_not_keep_it_up(system):
    deliver_one(system)
    assert due_for_a_lean_dispatcher(system) == []


def test_a_delayed_firing_is_still_due_after_another_has_been_delivered(system):
    system.trigger("later", delay={"seconds": 45})
    deliver_one(system)
    assert due_for_a_lean_dispatcher(system) == [("launch", 45_000)]


def test_it_does_not_stay_up_to_ask_about_a_long_workflow(system):
    system.trigger(concurrency={"limit": 1})
    system.emit()
    system.run(3_600)
    [check] = system.due("check")
    system.now = check.at
    assert due_for_a_lean_dispatcher(system) == [("check", 0)]
    system.dispatch()
    assert due_for_a_lean_dispatcher(system) == []


def test_it_does_not_stay_up_to_wait_for_archiving(make_system, tmp_path):
    system = make_system(archive_url=tmp_path.as_uri())
    system.emit()
    system.dispatch()
    system.skip(90)
    assert due_for_a_lean_dispatcher(system) == []
    system.skip(30)
    assert due_for_a_lean_dispatcher(system) == [("archive", 0)]
