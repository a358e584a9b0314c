"""Bringing many tenants to a version of a pack."""

import random
from contextlib import suppress

import pytest

from tests.support.packs import (
    PACK,
    install,
    overdue,
    roll_out,
    save,
    shared_inputs,
    start_rollout,
    trigger,
    versions,
)
from tests.support.races import before_the_next_write
from tests.support.system import TRIGGERS
from tocsin.model.errors import UnavailableError
from tocsin.service.admin import pending_work
from tocsin.service.admin.packs import rolling_out
from tocsin.store import definitions


def sign_up(system, count):
    tenants = [f"cus_{n:02}" for n in range(count)]
    for tenant in tenants:
        install(system, tenant).expect(201)
    return tenants


def tenants_of(rollout):
    return [item["tenant"] for item in rollout["items"]]


def test_a_canary_grows_and_goes_back_and_new_tenants_get_what_all_have(system):
    save(system, trigger())
    everyone = sign_up(system, 30)
    roll_out(system)
    save(system, trigger(args={"v": 2}))
    tiny, few, again, more = (
        set(tenants_of(roll_out(system, percent=p))) for p in (0.01, 20, 20, 60)
    )
    assert set() < tiny < few == again < more < set(everyone)
    assert {tenant for tenant, version in versions(system).items() if version == 2} == more
    assert install(system, "new").json["version"] == 1

    path = start_rollout(system, version=1)
    assert system.get(path)["status"] == "running"
    system.dispatch()
    page = system.get(path.replace("limit=500", "limit=20&cursor=5"))
    assert (page["status"], page["done"], page["next_cursor"]) == ("succeeded", 31, "25")
    assert set(versions(system).values()) == {1}
    assert len(system.get(f"{PACK}/rollouts")["items"]) == 6


def test_a_tenant_that_fails_keeps_its_version_and_the_others_go_on(system):
    save(system, overdue())
    fine, waiting, clashing, erased = sign_up(system, 4)
    system.emit("sent", {"id": 1}, tenant=waiting)
    system.trigger("added", tenant=clashing)
    save(system, overdue(key="{{data.number}}"), trigger("added"))
    path = start_rollout(system)
    system.delete(f"/api/admin/tenants/{erased}").expect(202)
    system.dispatch()

    rollout = system.get(path)
    errors = [item["error"] for item in rollout["items"]]
    assert (rollout["status"], errors[0], errors[3]) == ("failed", None, None)
    assert "drops 1 running deadline" in errors[1]
    assert "already has a trigger named added" in errors[2]
    assert versions(system) == {fine: 2, waiting: 1, clashing: 1}
    system.request("GET", f"{TRIGGERS}/added", tenant=waiting).expect(404)

    forced, stranger = roll_out(system, tenants=[waiting, erased], drop_pending=True)["items"]
    assert forced["effects"] == ["drops 1 running deadline (trigger overdue)"]
    assert "does not have the pack" in stranger["error"]
    system.request("GET", f"/api/admin/tenants/{erased}").expect(404)


def test_each_version_counts_the_troubles_of_its_own_triggers_since_it_came(system):
    save(system, trigger())
    canary, other = sign_up(system, 2)
    system.trigger("own", tenant=canary, condition="data.n > 1")
    system.emit(tenant=canary)
    system.dispatch()
    system.finish(system.aws.of("notify")[0], "FAILED", error="Before")
    save(system, trigger(), trigger("e", condition="data.n > 1"), trigger("d", input_mapping=[1]))
    roll_out(system, tenants=[canary])
    for tenant in (canary, canary, other):
        system.emit(data={"n": "text"}, tenant=tenant)
    system.dispatch()
    [*_, last] = (one for one in system.firings("trigger=t", tenant=canary))
    system.finish(system.aws.executions[last["execution_arn"]], "FAILED", error="After")

    figures = [
        [one[name] for name in ("version", "tenants", "errors", "dead", "failed")]
        for one in system.get(PACK)["versions"]
    ]
    assert figures == [[1, 1, 0, 0, 0], [2, 1, 2, 2, 1]]


def test_a_dry_run_previews_the_busiest_tenants_and_changes_nothing(system):
    save(system, trigger("kept"), trigger("gone"), trigger(condition="data.n > 1"))
    *_, busy = sign_up(system, 12)
    for n in (1, 2, 3):
        system.emit(data={"n": n}, tenant=busy)
    system.dispatch()
    new = trigger("new", condition="data.n == 1")
    save(system, trigger("kept"), new, trigger(args={"a": 1}))

    items = {item["tenant"]: item for item in roll_out(system, dry_run=True)["items"]}
    assert sum("changes" in item for item in items.values()) == 10
    assert items[busy]["changes"] == {"added": 2, "removed": 3, "changed": 2}
    assert set(versions(system).values()) == {1}
    assert system.get(PACK)["default_version"] == 2


def test_going_back_overtakes_the_rollout_that_it_undoes(system):
    save(system, trigger())
    sign_up(system, 3)
    save(system, trigger(args={"bad": True}))
    bad, back = start_rollout(system), start_rollout(system, version=1)
    system.dispatch()
    assert set(versions(system).values()) == {1}
    assert system.get(back)["status"] == "succeeded"
    assert "later roll-out" in system.get(bad)["items"][0]["error"]


def test_an_install_of_a_given_version_is_not_undone_by_an_earlier_rollout(system):
    save(system, trigger())
    pinned, other = sign_up(system, 2)
    save(system, trigger(args={"v": 2}))
    path = start_rollout(system)
    install(system, pinned, version=1).expect(200)
    install(system, other).expect(200)
    system.dispatch()
    assert versions(system) == {pinned: 1, other: 2}
    assert "or install has already" in system.get(path)["items"][0]["error"]
    assert roll_out(system)["status"] == "succeeded"
    assert versions(system) == {pinned: 2, other: 2}


@pytest.mark.parametrize(
    ("waiting", "loss"),
    [
        (overdue(), "drops 1 running deadline (trigger overdue)"),
        (trigger(event_type="sent", delay={"seconds": 60}), "cancels 1 firing that is not due"),
        (trigger(event_type="sent", debounce={"seconds": 60}), "drops 1 held batch"),
    ],
)
def test_a_trigger_is_not_taken_out_with_pending_work_unless_asked(system, waiting, loss):
    save(system, waiting)
    [tenant] = sign_up(system, 1)
    system.emit("sent", {"id": 1}, tenant=tenant)
    save(system, waiting | {"name": "renamed"})
    assert loss in install(system, tenant, version=2).expect(409)["detail"]
    assert loss in system.delete(f"{PACK}/tenants/{tenant}").expect(409)["detail"]
    assert loss in roll_out(system)["items"][0]["error"]
    assert len(system.get("/api/admin/pending", tenant=tenant)["items"]) == 1

    [forced] = roll_out(system, drop_pending=True)["items"]
    assert (forced["error"], loss in forced["effects"][0]) == (None, True)
    assert system.get("/api/admin/pending", tenant=tenant)["items"] == []


HOOK = {"name": "hook", "url": "https://receiver.example/in"}
TO_HOOK = {"name": "t", "event_type": "sent", "target_name": "hook"}
HELD_FOR_HOOK = TO_HOOK | {"debounce": {"seconds": 60}}


@pytest.mark.parametrize("dry_run", [True, False])
@pytest.mark.parametrize(
    ("before", "after", "effect"),
    [
        (
            {"targets": [HOOK | {"is_paused": True}], "triggers": [TO_HOOK]},
            {"triggers": [trigger("other")]},
            "cancels 1 queued firing (target hook)",
        ),
        (
            {"targets": [HOOK], "triggers": [HELD_FOR_HOOK]},
            {"targets": [HOOK | {"is_active": False}], "triggers": [HELD_FOR_HOOK]},
            "leaves 1 held batch without their target (trigger t) (target hook)",
        ),
        (
            {"webhooks": [{"name": "shop"}]},
            {"triggers": [trigger("other")]},
            "cuts 1 unfinished firing off from cancelling events (trigger own) (webhook shop)",
        ),
    ],
)
def test_a_rollout_says_what_a_target_or_webhook_takes(system, before, after, effect, dry_run):
    system.put(PACK, before).expect(201)
    install(system, "default").expect(201)
    if "webhooks" in before:
        stop = {"event_type": "stop", "webhook": "shop"}
        delayed = {"delay": {"seconds": 60}, "firing_key": "{{data.id}}", "cancel_on": [stop]}
        system.trigger("own", event_type="sent", **delayed)
    system.emit("sent", {"id": 1})
    system.put(PACK, after).expect(200)

    [forced] = roll_out(system, drop_pending=True, dry_run=dry_run)["items"]

    assert (forced["error"], forced["effects"]) == (None, [effect])


def test_firings_that_wait_for_a_resume_are_pending_work_too(system):
    save(system, trigger(delay={"seconds": 60}))
    install(system, "default")
    system.emit()
    system.edit(is_active=False)
    system.run(61)
    assert "1 firing" in system.delete(f"{PACK}/tenants/default").expect(409)["detail"]


def test_an_event_that_waits_while_its_trigger_is_renamed_fires_once(system):
    save(system, trigger("old"))
    install(system, "acme")
    save(system, trigger("new"))
    system.emit(tenant="acme")
    install(system, "acme", version=2).expect(200)
    system.dispatch()
    assert len(shared_inputs(system)) == 1


@pytest.mark.parametrize("is_decided", [False, True])
@pytest.mark.parametrize("delay", [None, {"seconds": 60}])
def test_an_event_that_comes_just_as_its_trigger_is_renamed_fires_once(system, is_decided, delay):
    def arrive():
        system.emit(tenant="acme")
        system.skip(1)
        if is_decided:
            system.dispatch("decide")

    save(system, trigger("old", delay=delay))
    install(system, "acme")
    save(system, trigger("new", delay=delay))
    with before_the_next_write(arrive):
        install(system, "acme", version=2).expect(409 if is_decided and delay else 200)
    system.run(61)
    assert len(shared_inputs(system)) == 1


def test_going_back_restores_the_same_trigger_with_its_pause(system):
    save(system, trigger(), trigger("other", event_type="other"))
    running, paused = sign_up(system, 2)
    system.emit(tenant=running)
    system.put(f"{TRIGGERS}/t", {"is_active": False}, tenant=paused).expect(200)
    save(system, trigger("other", event_type="other"))
    roll_out(system)
    system.emit(tenant=running)
    system.dispatch()
    roll_out(system, version=1)

    assert not system.get(f"{TRIGGERS}/t", tenant=paused)["is_active"]
    backfill = system.post(f"{TRIGGERS}/t/backfill", {}, tenant=running).expect(200)
    system.dispatch()
    assert (backfill["skipped"], len(shared_inputs(system))) == (1, 2)


def test_a_tenant_that_cannot_be_reached_is_tried_for_a_minute(system, monkeypatch):
    save(system, trigger())
    stuck, fine = sign_up(system, 2)
    save(system, trigger(args={"v": 2}))
    together = definitions.together

    def unless_stuck(store, tenant, plan, **options):
        if tenant == stuck:
            raise UnavailableError("The store is not answering.")
        return together(store, tenant, plan, **options)

    monkeypatch.setattr(definitions, "together", unless_stuck)
    path = start_rollout(system)
    system.run(59)
    assert system.get(path)["done"] == 0
    system.run(2)
    assert (system.get(path)["status"], versions(system)) == ("failed", {stuck: 1, fine: 2})


@pytest.mark.parametrize(("catches_up", "version"), [(True, 2), (False, 1)])
def test_a_rename_waits_a_minute_for_a_tenants_backlog(system, monkeypatch, catches_up, version):
    save(system, trigger("old"))
    [tenant] = sign_up(system, 1)
    save(system, trigger("new"))
    system.emit(tenant=tenant)
    with monkeypatch.context() as flooded:
        flooded.setattr(pending_work, "_SECONDS_FOR_THE_BACKLOG", 0)
        flooded.setattr(pending_work, "decide_batch", lambda *_: 0)
        path = start_rollout(system)
        system.run(59, "rollout")
        assert system.get(path)["done"] == 0
        system.run(0 if catches_up else 2, "rollout")
    system.run(2)
    assert (versions(system), len(shared_inputs(system))) == ({tenant: version}, 1)


class Killed(BaseException):
    pass


def dying_process(system, chance, calls):
    """It dies at its nth call to the store, before the call arrives or before the reply does."""
    process = system.another_process()
    call, left = process.store.call, iter(range(calls))

    def call_or_die(*command):
        if next(left, None) is not None:
            return call(*command)
        if chance.random() < 0.5:
            call(*command)
        raise Killed

    process.store.call = call_or_die
    return process


@pytest.mark.parametrize("seed", range(3))
def test_a_rollout_that_is_killed_at_random_leaves_each_tenant_whole(system, seed):
    def version(number, name):
        marked = {"args": {"version": number}}
        later = trigger("later", event_type="sent", delay={"seconds": 600}, **marked)
        hooked = trigger(name, webhook=name, event_type="*", **marked)
        save(system, overdue(**marked), later, hooked, webhooks=[{"name": name}])

    def held_by(tenant):
        triggers = system.get(TRIGGERS, tenant=tenant)["items"]
        webhooks = system.get("/api/admin/webhooks", tenant=tenant)["items"]
        pending = system.get("/api/admin/pending", tenant=tenant)["items"]
        return (
            [(one["name"], one["args"]["version"]) for one in triggers],
            [one["name"] for one in webhooks],
            sorted(one["kind"] for one in pending),
        )

    version(1, "old")
    tenants = sign_up(system, 5)
    for tenant in tenants:
        system.emit("sent", {"id": 1}, tenant=tenant)
    system.dispatch()
    version(2, "new")
    whole = {
        1: ([("later", 1), ("old", 1), ("overdue", 1)], ["old"], ["deadline", "firing"]),
        2: ([("later", 2), ("new", 2), ("overdue", 2)], ["new"], ["deadline", "firing"]),
    }

    path, chance, mixes = start_rollout(system), random.Random(seed), set()
    while system.due("rollout"):
        with suppress(Killed):
            rolling_out.go_on(dying_process(system, chance, chance.randrange(120)))
        installed = versions(system)
        assert [held_by(one) for one in tenants] == [whole[installed[one]] for one in tenants]
        mixes.add(tuple(installed.values()))

    assert len(mixes) > 2
    rollout = system.get(path)
    assert (rollout["status"], tenants_of(rollout)) == ("succeeded", tenants)
    assert all("makes the webhook new" in item["effects"][-1] for item in rollout["items"])
    assert system.get(f"{TRIGGERS}/overdue", tenant=tenants[0])["version"] == 2
    system.run(3601)
    starts = sorted((one["__tenant"], one["version"]) for one in shared_inputs(system))
    assert starts == [(tenant, number) for tenant in tenants for number in (1, 2)]
