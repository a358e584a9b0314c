"""Seeing what waits, and acting on much of it at once."""

import re

import pytest

from tests.support.dev import until
from tocsin_cli.exits import Exit

SYNC = {"name": "sync", "event_type": "changed", "target_name": "echo", "firing_key": "{{data.id}}"}


def changed(client, *ids):
    client.emit_batch({"type": "changed", "data": {"id": each}} for each in ids)
    until(lambda: len(list(client.firings.recent())) == len(ids))


def test_pending_says_what_one_thing_is_waiting_for(tocsin, client):
    steps = [{"name": "changed", "event_type": "changed"}, {"name": "paid", "event_type": "paid"}]
    join = {"steps": steps, "key": "{{data.id}}", "within_seconds": 600}
    both = {"name": "both", "join_config": join, "target_name": "echo"}
    tocsin.apply(triggers=[both, SYNC | {"delay": {"seconds": 600}}])
    changed(client, 7, 8)
    [firing] = tocsin.json("firings list --key 7")
    waiting, delayed = sorted(tocsin("pending --key 7").stdout.splitlines()[1:])
    assert re.fullmatch(r"both +join +7 +\S+ +missing paid", waiting)
    assert re.fullmatch(rf"sync +firing +7 +{firing['not_before']} +{firing['id']}", delayed)
    assert "Only the first 3" in tocsin("pending -n 3").stderr
    assert "changed and paid within 600 s" in tocsin("triggers list").stdout
    tocsin("triggers pause both")
    assert len(tocsin.json("pending --trigger both")) == 2


def test_a_held_queue_is_thinned_and_then_released(tocsin, client):
    tocsin.apply(triggers=[SYNC])
    tocsin("targets hold ecko", Exit.NOT_FOUND)
    tocsin("targets hold echo")
    changed(client, 1, 1, 2)
    assert re.search(r"echo +workflow +held +3", tocsin("targets list").stdout)
    cancel = "firings cancel --target echo --key 1 --status queued"
    assert tocsin(f"{cancel} --dry-run").stdout == "Would cancel 2 firings.\n"
    assert tocsin(cancel).stdout == "Cancelled 2 firings.\n"
    tocsin("targets release echo")
    [ran] = until(lambda: tocsin.json("firings list --status succeeded"))
    assert ran["key"] == "2"


@pytest.mark.parametrize(
    ("command", "left"),
    [("targets delete echo", 0), ("apply - --prune", 0), ("apply - --prune --dry-run", 2)],
)
def test_deleting_a_target_says_what_it_cancels(tocsin, client, command, left):
    tocsin.apply(triggers=[SYNC], targets=[{"name": "echo", "is_paused": True}])
    changed(client, 1, 2)
    tocsin(command, Exit.CONFLICT, input="targets: []")
    said = tocsin(f"{command} --drop-pending", input="targets: []")
    assert "cancels 2 queued firings" in said.stderr
    assert len(tocsin.json("firings list --status queued")) == left


def test_deleting_a_webhook_says_what_it_cuts_off(tocsin, client):
    stop = {"event_type": "stop", "webhook": "shop"}
    delayed = SYNC | {"delay": {"seconds": 600}, "cancel_on": [stop]}
    tocsin.apply(triggers=[delayed], webhooks=[{"name": "shop"}])
    changed(client, 1, 2)
    said = tocsin("webhooks delete shop --drop-pending")
    assert "cuts 2 unfinished firings off" in said.stderr


def test_removing_a_pack_says_what_it_cancels(tocsin, client, tenant):
    delayed = SYNC | {"delay": {"seconds": 600}}
    tocsin.apply(f"--pack {tenant}", triggers=[delayed], targets=[{"name": "echo"}])
    tocsin(f"packs install {tenant} {tenant}")
    changed(client, 1, 2)
    said = tocsin(f"packs remove {tenant} {tenant} --drop-pending")
    assert "cancels 2 firings that are not due" in said.stderr


def test_failed_firings_are_run_again_once(tocsin, client):
    tocsin.apply(triggers=[SYNC | {"target_name": "fail"}])
    changed(client, 1, 2)
    until(lambda: client.status().failed == 2)
    assert re.search(r"Failed in 24 h +2", tocsin("status").stdout)
    tocsin("targets hold fail")
    retry = "firings retry --trigger sync --status failed"
    assert tocsin(f"{retry} --dry-run").stdout == "Would retry 2 firings.\n"
    assert tocsin(retry).stdout == "Retried 2 firings.\n"
    assert tocsin(retry).stdout == "Retried 0 firings.\n"


@pytest.mark.parametrize("arguments", ["", "--status dead", "f1 --trigger t", "f1 --dry-run"])
@pytest.mark.parametrize("action", ["retry", "cancel"])
def test_an_unclear_choice_of_firings_is_refused(tocsin, action, arguments):
    assert "Give a firing's ID" in tocsin(f"firings {action} {arguments}", Exit.INVALID).stderr


def test_a_launch_that_a_script_repeats_with_its_key_is_one_firing(tocsin):
    line = "launch echo --idempotency-key deploy-7"
    assert tocsin.json(line)["id"] == tocsin.json(line)["id"] != tocsin.json("launch echo")["id"]


@pytest.mark.parametrize("action", ["retry", "cancel"])
def test_a_mistyped_name_in_a_bulk_action_is_warned_of(tocsin, action):
    tocsin.apply(triggers=[SYNC])
    assert re.search("Warning: .*synk", tocsin(f"firings {action} --trigger synk").stderr)
