import json
import re
from pathlib import Path

import httpx
import pytest

from tests.support.dev import until
from tocsin.client.definitions import Triggers
from tocsin.model.errors import UnavailableError
from tocsin_cli.as_code.apply import ApplyError, apply, carry_out, prepare
from tocsin_cli.as_code.variables import Variables
from tocsin_cli.exits import Exit

MANUAL = (Path(__file__).parents[3] / "docs/cli.md").read_text()
EXAMPLE = re.search(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)[1]
EMPTY = {"event_types": [], "webhooks": [], "targets": [], "triggers": []}
ARN = "arn:aws:states:us-east-1:123456789012:stateMachine:report"


def trigger(name, **fields):
    return {"name": name, "event_type": "order.placed", "target_name": "echo"} | fields


def schedule(name, cron="0 9 1 1 *"):
    return {"name": name, "schedule_config": {"cron": cron}, "target_name": "echo"}


def names(client):
    return [each.name for each in client.triggers.all()]


def deliver(url, secret):
    return httpx.post(url, json={}, headers={"X-Webhook-Secret": secret}).status_code


def test_the_manuals_example_applies_and_a_second_run_changes_nothing(tocsin, client):
    assert "6 created, 0 unchanged." in tocsin("apply -", input=EXAMPLE).stdout
    before = client.triggers.all()
    assert tocsin("apply - --prune", input=EXAMPLE).stdout == "Nothing to change: 6 unchanged.\n"
    assert client.triggers.all() == before


def test_a_new_webhooks_secret_is_printed_once_works_and_is_never_exported(tocsin, client):
    printed = tocsin.apply(webhooks=[{"name": "shop"}]).stdout
    [secret] = re.findall(r"\b[0-9a-f]{64}\b", printed)
    later = tocsin.apply(webhooks=[{"name": "shop", "description": "New"}]).output
    assert secret not in later
    assert deliver(client.webhooks.get("shop").url, secret) == 202
    assert tocsin.json("export")["webhooks"] == [{"name": "shop", "description": "New"}]


def test_a_secret_from_the_environment_is_needed_once_and_never_printed(tocsin, client):
    text = "webhooks:\n  - name: shop\n    secret: ${SHOP_SECRET}\n"
    assert "SHOP_SECRET is not set" in tocsin("apply -", Exit.INVALID, text).stderr
    for flags in ("--dry-run", "--dry-run --json", "--json"):
        assert "hush" not in tocsin(f"apply - {flags}", input=text, SHOP_SECRET="hush" * 8).output
    assert deliver(client.webhooks.get("shop").url, "hush" * 8) == 202
    assert "Nothing to change" in tocsin("apply -", input=text).stdout


@pytest.mark.parametrize("file", ["all.yaml", "all.json"])
def test_an_export_changes_nothing_here_and_copies_all_to_another_tenant(tocsin, tenant, file):
    awkward = trigger(
        "awkward",
        is_active=False,
        inputs={"optional": {"path": "a", "default": None}, "required": {"path": "b"}},
        args={"on": "no", "zip": "007", "n": [7, 7.0, True, None, 9007199254740993, "1e3"]},
        instructions="Two\n  lines \x1b[31m\n",
    )
    deadman = {"watch_event_type": "beat", "within_seconds": 3600}
    tocsin("apply -", input=EXAMPLE)
    tocsin.apply(
        triggers=[
            awkward,
            trigger("bare", input_mapping={}, target_name="no-settings"),
            {"name": "quiet", "deadman_config": deadman, "target_name": "echo"},
        ],
        event_types=[{"type": "plain.type"}],
    )
    tocsin("""emit plain.type --data '{"observed": 1}'""")
    tocsin(f"export {file}")
    assert "Nothing to change" in tocsin(f"apply {file} --prune").stdout
    tocsin(f"apply {file} --tenant {tenant}-copy")
    copy = tocsin.json(f"export --tenant {tenant}-copy")
    assert copy == tocsin.json("export")
    assert json.dumps(copy["triggers"][0], sort_keys=True) == json.dumps(awkward, sort_keys=True)
    assert copy["event_types"][1] == {"type": "plain.type"}
    assert [target["name"] for target in copy["targets"]] == ["echo"]


def test_a_dry_run_shows_the_diff_and_apply_then_removes_a_removed_field(tocsin, client):
    tocsin.apply(triggers=[trigger("a", condition="data.total > 1", args={"n": 1})])
    edited = [trigger("a", args={"n": True})]
    lines = tocsin.apply("--dry-run", triggers=edited).stdout.splitlines()
    assert lines[0] == "Would update trigger a"
    assert {"  - condition: data.total > 1", "  -   n: 1", "  +   n: true"} <= set(lines)
    assert client.triggers.get("a").condition == "data.total > 1"
    tocsin.apply(triggers=edited)
    assert client.triggers.get("a").condition is None
    assert client.triggers.get("a").args["n"] is True


@pytest.mark.parametrize(
    ("bad", "expected"),
    [
        (trigger("b", conditon="true"), "conditon: is not a known field; did you mean condition?"),
        (trigger("b", description=1.1), "description: Input should be a valid string; put it in"),
        (trigger("b", condition="data.total >"), "condition: "),
        (schedule("b", "0 0 31 4 *"), "schedule_config.cron: "),
        (trigger("b", webhook="nowhere"), "webhook: nowhere is neither in the file nor defined"),
        (trigger("b", webhook="hub", event_type="pul_request"), "event_type: "),
        (
            trigger("b", cancel_on=[{"webhook": "hub", "event_type": "pul_request"}]),
            "cancel_on.0.event_type: ",
        ),
        (schedule("b"), "schedule_config: the trigger a has the same target"),
        (trigger("a"), "name: is the same as an earlier item's"),
    ],
    ids=range(9),
)
def test_one_mistake_is_named_and_stops_every_change(tocsin, bad, expected):
    lists = {"webhooks": [{"name": "hub", "provider": "github"}], "triggers": [schedule("a"), bad]}
    Path("team.json").write_text(json.dumps(lists))
    said = tocsin("apply team.json", Exit.INVALID).stderr
    assert f"team.json: triggers[1] ({bad['name']}): {expected}" in said
    assert tocsin.json("export") == EMPTY


def test_only_prune_deletes_and_only_from_the_lists_that_the_file_has(tocsin, client):
    tocsin.apply(triggers=[trigger("a"), trigger("b")], webhooks=[{"name": "shop"}])
    tocsin.apply(triggers=[trigger("a")])
    assert "Would delete trigger b" in tocsin.apply("--prune --dry-run", triggers=[]).stdout
    assert names(client) == ["a", "b"]
    tocsin.apply("--prune", triggers=[trigger("a")])
    assert names(client) == ["a"]
    assert len(client.webhooks.all()) == 1
    tocsin.apply("--prune", **EMPTY)
    assert tocsin.json("export") == EMPTY


def test_prune_keeps_a_webhook_that_a_trigger_needs(tocsin, client):
    listener = trigger("a", webhook="shop")
    tocsin.apply(triggers=[listener], webhooks=[{"name": "shop"}])
    for lists in ({}, {"triggers": [listener]}):
        said = tocsin.apply("--prune", Exit.INVALID, webhooks=[], **lists).stderr
        assert "--prune would delete" in said
    assert client.triggers.get("a").is_active


def test_a_trigger_that_lost_its_webhook_can_be_kept_but_not_turned_on(tocsin, client):
    tocsin.apply(triggers=[trigger("a", webhook="shop")], webhooks=[{"name": "shop"}])
    client.webhooks.delete("shop")
    assert "Nothing to change" in tocsin("apply -", input=tocsin("export").stdout).stdout
    said = tocsin.apply(code=Exit.INVALID, triggers=[trigger("a", webhook="shop")]).stderr
    assert "shop is neither in the file nor defined" in said


def test_a_schedule_and_a_key_can_pass_to_another_trigger(tocsin, client):
    tocsin.apply(triggers=[schedule("old"), trigger("first", key="k")])
    renamed = [schedule("new"), trigger("second", key="k"), trigger("first")]
    assert "the trigger old has" in tocsin.apply(code=Exit.INVALID, triggers=renamed).stderr
    tocsin.apply("--prune", triggers=renamed)
    assert names(client) == ["first", "new", "second"]
    assert client.triggers.get("second").key == "k"


def test_an_event_after_each_request_of_a_rename_fires_once(client, monkeypatch):
    apply(client, {"triggers": [trigger("old"), schedule("weekly")]})
    send, sent = httpx.HTTPTransport.handle_request, []

    def emitting_after_changes(transport, request):
        response = send(transport, request)
        if request.method != "GET" and request.url.path.startswith("/api/admin/triggers"):
            sent.append(client.emit("order.placed"))
        return response

    with monkeypatch.context() as patched:
        patched.setattr(httpx.HTTPTransport, "handle_request", emitting_after_changes)
        apply(client, {"triggers": [trigger("new"), schedule("monday")]}, prune=True)
    client.triggers.check_delete("new")  # It decides the backlog.
    assert (names(client), len(list(client.firings.recent()))) == (["monday", "new"], len(sent))


def test_more_triggers_than_fit_in_a_request_change_in_several_unless_one_is_renamed(client):
    def long(text):
        return [trigger(f"t{number}", args={"text": text * 9_000}) for number in range(25)]

    apply(client, {"triggers": long("a")})
    [warning] = apply(client, {"triggers": long("語")}).warnings
    assert "several steps" in warning
    with pytest.raises(ApplyError, match="apply it in parts"):
        apply(client, {"triggers": [trigger("new"), *long("字")[1:]]}, prune=True)
    assert {each.args["text"][0] for each in client.triggers.all()} == {"語"}


def test_a_swap_that_no_order_allows_is_refused_beforehand(tocsin):
    tocsin.apply(triggers=[trigger("a", key="1"), trigger("b", key="2")])
    swapped = [trigger("a", key="2"), trigger("b", key="1")]
    assert "a and b swap" in tocsin.apply(code=Exit.INVALID, triggers=swapped).stderr


def test_only_the_operator_changes_a_binding(tocsin, client):
    tocsin.apply(targets=[{"name": "report", "arn": ARN}])
    admin = client.keys.create("ci", "admin").secret
    for fields in ({"description": "One"}, {"description": "Two", "arn": ARN}):
        text = json.dumps({"targets": [{"name": "report"} | fields]})
        assert "1 updated" in tocsin("apply -", input=text, TOCSIN_TOKEN=admin).stdout
        assert "Nothing to change" in tocsin("apply -", input=text, TOCSIN_TOKEN=admin).stdout
    tocsin("apply -", Exit.DENIED, text.replace(ARN, f"{ARN}2"), TOCSIN_TOKEN=admin)
    pruning = json.dumps({"targets": [], "triggers": [trigger("a")]})
    tocsin("apply - --prune", Exit.DENIED, pruning, TOCSIN_TOKEN=admin)
    assert (client.targets.get("report").arn, names(client)) == (ARN, [])
    tocsin.apply(targets=[{"name": "report"}])
    assert client.targets.get("report").arn is None


def test_an_outage_half_way_loses_no_secret_and_says_how_far_it_came(tocsin, monkeypatch):
    def outage(*_, **__):
        raise UnavailableError("down")

    monkeypatch.setattr(Triggers, "replace", outage)
    lists = {"webhooks": [{"name": "shop"}], "triggers": [trigger("a")]}
    result = tocsin.apply("--json", Exit.UNAVAILABLE, **lists)
    [made] = json.loads(result.stdout)["changes"]
    assert deliver(made["url"], made["secret"]) == 202
    assert "Stopped after 1 of 2 changes" in result.stderr


def test_every_kind_of_mistake_is_reported_once_and_in_the_files_order(client, tmp_path):
    (tmp_path / "team.yaml").write_text("""
trigers: []
webhooks:
  - {name: hub, provider: githb}
triggers:
  - {name: a, event_type: x, target_name: echo, conditon: "true", dedup_key: "{{data."}
  - {name: b, event_type: x, target_name: echo, condition: "data.total >"}
  - {name: c, event_type: x, target_name: echo, webhook: hub}
  - name: d
    event_type: x
    target_name: {{event.type}}
    is_activ: true
""")
    with pytest.raises(ApplyError) as refusal:
        apply(client, tmp_path / "team.yaml")
    assert [text.split(": ")[1:3] for text in refusal.value.mistakes] == [
        ["trigers", "is not one of the lists triggers, targets, webhooks, event_types"],
        ["webhooks[0] (hub)", "provider"],
        ["triggers[0] (a)", "conditon"],
        ["triggers[0] (a)", "dedup_key"],
        ["triggers[1] (b)", "condition"],
        ["triggers[3] (d)", "target_name"],
        ["triggers[3] (d)", "is_activ"],
    ]
    assert names(client) == []


def test_no_mistake_is_left_out_however_many_there_are(client):
    with pytest.raises(ApplyError) as refusal:
        apply(client, {"triggers": [trigger(f"t{n}", colour="red") for n in range(30)]})
    assert str(refusal.value).count("colour: is not a known field") == 30


def test_apply_resumes_a_paused_trigger_only_if_the_file_says_so(tocsin, client):
    tocsin.apply(triggers=[trigger("a")])
    tocsin("triggers pause a")
    tocsin.apply(triggers=[trigger("a", description="New")])
    assert (client.triggers.get("a").description, client.triggers.get("a").is_active) == (
        "New",
        False,
    )
    tocsin.apply(triggers=[trigger("a", is_active=True)])
    assert client.triggers.get("a").is_active


def test_a_variable_is_filled_as_text_and_the_environment_serves_only_secrets(tocsin, client):
    fields = trigger(
        "${STAGE}-orders",
        dedup_window_seconds="${WINDOW}",
        args={"${STAGE}": "${NOTE}", "secret": "${PRIVATE}"},
    )
    flags = "--var STAGE=prod --var WINDOW=60 --var 'NOTE=a: \"${STAGE}\"\n- b=c'"
    said = tocsin(f"apply - {flags}", input=json.dumps({"triggers": [fields]}), PRIVATE="x").stderr
    saved = client.triggers.get("prod-orders")
    assert saved.args == {"prod": 'a: "${STAGE}"\n- b=c', "secret": "${PRIVATE}"}
    assert saved.dedup_window_seconds == 60
    assert "${PRIVATE} stays as it is" in said
    assert "${STAGE} stays" not in said
    assert "give --var STAGE=VALUE" in tocsin.apply(code=Exit.INVALID, triggers=[fields]).stderr


@pytest.mark.parametrize(
    ("first", "second"), [("@daily", "0 0 * * *"), ("0 9 * * MON", "0 9 * * 1")]
)
def test_two_spellings_of_one_schedule_clash_before_anything_is_changed(tocsin, first, second):
    said = tocsin.apply(code=Exit.INVALID, triggers=[schedule("a", first), schedule("b", second)])
    assert "triggers[1] (b): schedule_config: the trigger a has" in said.stderr
    assert tocsin.json("export") == EMPTY


def test_schedules_that_differ_in_their_condition_do_not_clash(tocsin):
    other = schedule("b") | {"condition": "data.trigger_name == 'b'"}
    assert "2 created" in tocsin.apply(triggers=[schedule("a"), other]).stdout


@pytest.mark.parametrize("flags", ["--dry-run", ""])
@pytest.mark.parametrize("pruning", [False, True])
def test_apply_says_what_an_edit_or_a_deletion_drops(tocsin, client, flags, pruning):
    def quiet(key):
        deadman = {"watch_event_type": "beat", "within_seconds": 3600, "key": key}
        return {"name": "quiet", "deadman_config": deadman, "target_name": "echo"}

    tocsin.apply(triggers=[quiet("{{data.host}}")])
    client.emit_batch({"type": "beat", "data": {"host": host}} for host in "ab")
    until(lambda: len(client.triggers.deadlines("quiet")) == 2)
    later = [] if pruning else [quiet("{{data.name}}")]
    if not pruning:
        refused = tocsin.apply(flags, code=Exit.CONFLICT, triggers=later)
        assert "drops 2 running deadlines; --drop-pending goes ahead" in refused.stderr
        assert len(list(client.pending())) == 2
    said = tocsin.apply(f"{flags} {'--prune' if pruning else '--drop-pending'}", triggers=later)
    assert "trigger quiet: drops 2 running deadlines" in said.stderr
    assert len(list(client.pending())) == (2 if flags else 0)


@pytest.mark.parametrize("others", ["", "a"])
@pytest.mark.parametrize("exists", [True, False])
def test_an_edit_that_someone_makes_during_an_apply_is_not_overwritten(client, exists, others):
    for name in others + ("b" if exists else ""):
        client.triggers.replace(name, trigger(name))

    mine = {"triggers": [trigger(name, description="Mine") for name in others + "b"]}
    plan = prepare(client, mine, Variables({}, {}), prune=False, drop_pending=False)
    client.triggers.replace("b", trigger("b", description="Theirs"))
    with pytest.raises(ApplyError, match="someone changed it meanwhile") as refusal:
        list(carry_out(client, plan))
    assert (refusal.value.code, client.triggers.get("b").description) == (Exit.CONFLICT, "Theirs")


def test_a_lost_answer_is_not_taken_for_someone_elses_edit(client, monkeypatch):
    client.triggers.replace("a", trigger("a"))
    send, lost = httpx.HTTPTransport.handle_request, []

    def losing_one_answer(transport, request):
        response = send(transport, request)
        if "If-Match" in request.headers and not lost:
            lost.append(response.read())
            raise httpx.ReadError("lost")
        return response

    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", losing_one_answer)
    apply(client, {"triggers": [trigger("a", description="New")]})
    assert (len(lost), client.triggers.get("a").version) == (1, 2)


def test_a_rename_whose_answer_is_lost_is_not_taken_for_someone_elses_edit(client, monkeypatch):
    client.triggers.replace("old", trigger("old"))
    send, lost = httpx.HTTPTransport.handle_request, []

    def losing_one_answer(transport, request):
        response = send(transport, request)
        if request.method == "PATCH" and not lost:
            lost.append(response.read())
            raise httpx.ReadError("lost")
        return response

    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", losing_one_answer)
    apply(client, {"triggers": [trigger("new")]}, prune=True)
    assert (len(lost), names(client), client.triggers.get("new").version) == (1, ["new"], 1)


def test_an_http_targets_headers_are_secrets_that_change_only_when_their_values_do(tocsin, client):
    def applied(flags="", code=0, **environment):
        target = {"name": "chat", "type": "http", "url": "https://chat.example/hook"}
        text = json.dumps({"targets": [target | {"headers": {"Authorization": "Bearer ${KEY}"}}]})
        output = tocsin(f"apply - {flags}", code, text, **environment).output
        assert "hush" not in output
        return output

    assert "headers: the variable KEY is not set" in applied(code=Exit.INVALID)
    assert "Secret (shown this once): whsec_" in applied(KEY="hush-1")
    assert "Nothing to change" in applied("--var KEY=hush-1")
    assert "headers: (new values, not shown)" in applied("--dry-run", KEY="hush-2")
    assert '"action": "update"' in applied("--json", KEY="hush-2")
    assert "Nothing to change" in applied(KEY="hush-2")
    exported = tocsin("export").stdout
    assert "hush" not in exported
    assert "whsec_" not in exported
    assert "Nothing to change" in tocsin("apply -", input=exported).stdout


@pytest.mark.parametrize("targets", [[{"name": "echo"}], []])
def test_apply_releases_a_held_target_only_if_the_file_says_so(tocsin, client, targets):
    tocsin.apply(targets=[{"name": "echo"}], triggers=[trigger("a")])
    tocsin("targets hold echo")
    tocsin.apply("--prune", targets=targets, triggers=[trigger("a")])
    assert client.targets.get("echo").is_paused
    tocsin.apply(targets=[{"name": "echo", "is_paused": False}])
    assert not client.targets.get("echo").is_paused


def test_every_newer_field_survives_an_export(tocsin, tenant):
    hours = {"from": "09:00", "to": "17:00", "days": ["sat"], "except_dates": ["2027-12-25"]}
    steps = [
        {"event_type": "orders.paid", "webhook": "shop", "name": "paid"},
        {"event_type": "packed", "key": "{{data.id}}", "name": "packed", "count": 2},
    ]
    deadman = {"watch_event_type": "beat", "within_seconds": 60, "hours": hours}
    deadman |= {"on_match": "reset"}
    join = {"steps": steps, "key": "{{data.n}}", "within_seconds": 60, "order": "sequence"}
    lists = {
        "event_types": [],
        "webhooks": [
            {"name": "own", "provider": "token", "verify": {"query": "k"}, "keep_headers": ["x-a"]},
            {"name": "shop", "provider": "shopify"},
        ],
        "targets": [{"name": "resume", "type": "callback", "is_paused": True}],
        "triggers": [
            trigger(
                "delayed",
                firing_key="{{data.id}}",
                delay={"seconds": 0, "hours": hours},
                concurrency={},
                cancel_on=[{"event_type": "gone", "webhook": "own"}],
            ),
            trigger("joined", event_type="join.completed", join_config=join, target_name="resume"),
            trigger("quiet", event_type="deadman.fired", deadman_config=deadman),
        ],
    }
    tocsin.apply(**lists)
    assert "Nothing to change" in tocsin.apply(**lists).stdout
    exported = tocsin("export").stdout
    tocsin(f"apply - --tenant {tenant}-copy", input=exported)
    assert tocsin.json(f"export --tenant {tenant}-copy") == lists
    said = tocsin.apply("--prune", Exit.INVALID, webhooks=[]).stderr
    assert "webhook shop, which trigger joined uses" in said
    assert "webhook own, which trigger delayed uses" in said


def test_a_type_that_the_file_states_is_kept_whatever_its_triggers_say(tocsin, client):
    tocsin.apply(targets=[{"name": "echo"}])
    lists = {
        "targets": [{"name": "echo", "type": "workflow"}],
        "triggers": [trigger("a", target_type="function")],
    }
    tocsin.apply(**lists)
    assert client.targets.get("echo").type == "workflow"
    assert "Nothing to change" in tocsin.apply(**lists).stdout


def test_a_tenants_key_is_told_beforehand_that_it_cannot_prune_a_callback(tocsin, client):
    tocsin.apply(targets=[{"name": "resume", "type": "callback"}])
    admin = client.keys.create("ci", "admin").secret
    pruning = json.dumps({"targets": [], "triggers": [trigger("a")]})
    tocsin("apply - --prune", Exit.DENIED, pruning, TOCSIN_TOKEN=admin)
    assert names(client) == []
