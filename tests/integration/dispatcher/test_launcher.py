"""A slow or throttled target, or tenant, takes only its share of a dispatcher."""

import threading
from collections import Counter, defaultdict

import pytest

from tests.support.dev import until
from tests.support.step_functions import aws_error
from tocsin.model.errors import UnavailableError
from tocsin.service.dispatcher.launcher import Launcher
from tocsin.service.dispatcher.pace import Pace
from tocsin.service.pipeline.decide import decide_batch

THREADS = 48


class Rig:
    """A launcher whose calls to targets named `hang...` hang, and to `throttled...` are refused."""

    def __init__(self, system, monkeypatch):
        self.system, self.calls = system, Counter()
        self.released, self.lock = threading.Event(), threading.Lock()
        self.launcher = None
        start = system.aws.start_execution

        def troubled(**call):
            target = call["stateMachineArn"].rpartition("_")[2]
            with self.lock:
                self.calls[target] += 1
            if target.startswith("hang"):
                self.released.wait()
            if target.startswith("throttled"):
                raise aws_error("ThrottlingException")
            return start(**call)

        monkeypatch.setattr(system.aws, "start_execution", troubled)
        self.pace_at(100_000)

    def pace_at(self, rate, **clock):
        self.pace = Pace(rate, **clock)
        self.in_line = []
        self.launcher = Launcher(
            self.system.tocsin,
            self.pace,
            lambda *turn: self.in_line.append(turn),
            defaultdict(lambda: THREADS),
        )

    def decide(self, tenant="default"):
        decide_batch(self.system.tocsin, tenant, self.launcher.claiming)

    def queue(self, target, count, tenant="default"):
        self.system.trigger(target, event_type=target, target_name=target, tenant=tenant)
        self.system.post("/api/events", [{"type": target}] * count, tenant=tenant).expect(202)
        self.system.dispatch("decide")

    def serve(self, tenant="default"):
        """As an invocation does, until the launcher asks for a pause."""
        while (delay := self.launcher.serve(tenant)) == 0:
            pass
        return delay

    def has_started(self, target, count, tenant="default"):
        def is_done():
            self.serve(tenant)
            return len(self.system.executions(target, tenant)) == count

        until(is_done, 5)

    def close(self):
        self.released.set()
        self.launcher.close()


@pytest.fixture
def rig(system, monkeypatch):
    rig = Rig(system, monkeypatch)
    yield rig
    rig.close()


def test_a_target_that_hangs_leaves_threads_for_its_tenants_other_targets(rig):
    rig.queue("hang", 200)
    assert rig.serve() > 0
    rig.queue("quick", 50)
    rig.has_started("quick", 50)
    assert 1 < rig.calls["hang"] <= THREADS / 3


def test_tenants_whose_targets_all_hang_leave_threads_for_another_tenant(rig):
    for tenant in ("a", "b", "c"):
        for target in ("hang1", "hang2", "hang3"):
            rig.queue(target, 50, tenant)
        rig.serve(tenant)
    rig.queue("quick", 20, "quiet")
    rig.has_started("quick", 20, "quiet")


def test_only_a_backlog_beside_another_tenant_waits_for_its_calls_to_get_done(rig, monkeypatch):
    waits = []
    monkeypatch.setattr("tocsin.service.dispatcher.launcher.wait_for_a_lull", waits.append)
    rig.queue("alone", 40)
    rig.serve()
    rig.has_started("alone", 40)
    rig.queue("quick", 1, "quiet")
    rig.serve("quiet")
    assert waits == []
    rig.queue("flood", 40)
    assert rig.launcher.serve("default") == 0
    assert waits == [0.016]


def test_a_backlog_goes_on_once_its_calls_stop_hanging(rig):
    rig.queue("hang", 100)
    rig.serve()
    rig.released.set()
    rig.has_started("hang", 100)


def test_work_for_another_target_is_announced_while_one_lacks_room(rig, system):
    rig.queue("hang", 100)
    rig.serve()
    assert [one.at > system.now for one in system.due("launch")] == [True]
    rig.queue("quick", 1)
    assert [one.at for one in system.due("launch")] == [system.now]


def test_a_throttled_target_is_slowed_and_the_others_are_not(rig):
    rig.pace_at(300, clock=lambda: 0)
    rig.queue("throttled", 10)
    rig.serve()
    until(lambda: all(one["error"] for one in rig.system.firings()), 5)
    rig.queue("quick", 200)
    rig.has_started("quick", 200)


def test_no_more_workflows_start_than_the_pace_allows_but_other_types_do(rig, system):
    rig.pace_at(5, clock=lambda: 0)
    rig.queue("quick", 20)
    system.put("/api/admin/targets/work", {"type": "function", "follow": False}).expect(201)
    system.trigger("invoke")
    system.trigger("followed", target_name="other", target_type="function")
    system.post("/api/events", [{"type": "thing"}] * 20).expect(202)
    system.dispatch("decide")
    until(lambda: rig.serve() and len(system.aws.invocations) == 20, 5)
    rig.close()
    assert rig.calls["quick"] + len(system.function_calls()) == 5


def test_a_flood_goes_back_to_the_end_of_the_line_long_before_it_is_drained(rig):
    rig.queue("quick", 200)
    assert rig.launcher.serve("default") in range(10)
    rig.close()
    assert 0 < rig.calls["quick"] < 50


@pytest.fixture
def scripts(system, monkeypatch):
    """The names of those that the dispatcher runs."""
    names, run = [], system.tocsin.store.run

    def noting(name, *given, **args):
        names.append(name)
        return run(name, *given, **args)

    monkeypatch.setattr(system.tocsin.store, "run", noting)
    return names


def test_a_lone_event_takes_four_scripts_and_no_turn_in_the_line(rig, system, scripts):
    rig.queue("quick", 1)
    rig.has_started("quick", 1)
    until(lambda: system.statuses() == ["started"], 5)
    scripts.clear()
    system.emit("quick")
    rig.decide()
    rig.close()
    assert scripts == ["accept", "open_batch", "commit", "report"]
    assert system.statuses() == ["started"] * 2
    assert all(delay > 0 for _, delay in rig.in_line)


def test_a_commit_does_not_pass_the_line_while_the_quota_is_short(rig, system):
    rig.pace_at(300, clock=lambda: 0)
    rig.pace.spend(295)
    system.trigger()
    system.emit()
    rig.decide()
    rig.close()
    assert (system.statuses(), rig.calls) == (["queued"], {})
    assert [one.at for one in system.due("launch")] == [system.now]


def test_a_tenant_gets_in_line_if_the_reply_to_its_commit_is_lost(rig, system, monkeypatch):
    system.trigger()
    system.emit()
    run = system.tocsin.store.run

    def losing(name, *given, **args):
        reply = run(name, *given, **args)
        if name == "commit":
            monkeypatch.setattr(system.tocsin.store, "run", run)
            raise UnavailableError("lost")
        return reply

    monkeypatch.setattr(system.tocsin.store, "run", losing)
    with pytest.raises(UnavailableError):
        rig.decide()
    assert rig.in_line == [("default", 0)]
    system.now += 20_000
    rig.has_started("work", 1)


def test_a_report_that_frees_a_slot_claims_the_next_firing(rig, system, scripts):
    answer = system.receiver
    system.receiver = lambda request: rig.released.wait() and answer(request)
    given = {"url": "https://shop.example/orders", "max_concurrency": 1}
    system.put("/api/admin/targets/call", given).expect(201)
    rig.queue("call", 2)
    rig.serve()
    rig.released.set()
    until(lambda: system.statuses() == ["delivered"] * 2, 5)
    assert (len(system.http_calls), scripts.count("claim")) == (2, 1)


def test_a_tenant_is_decided_though_the_shared_targets_cannot_be_read(rig, system, monkeypatch):
    def away(_):
        raise UnavailableError("away")

    system.trigger()
    system.emit()
    system.tocsin.starting_shared.add("default")
    monkeypatch.setattr("tocsin.store.definitions.shared_launch_rules", away)
    rig.decide()
    assert (system.statuses(), rig.in_line) == (["queued"], [("default", 0)])


def test_a_launcher_that_is_ending_claims_nothing_along_with_a_commit(rig, system):
    rig.launcher.end()
    system.trigger()
    system.emit()
    rig.decide()
    assert [one["attempts"] for one in system.firings()] == [0]
