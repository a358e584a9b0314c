"""What holds on every route: errors, bodies, updates and lists."""

import pytest

from tests.support.redis_server import free_port
from tests.support.system import TRIGGERS, System

VALID = {"name": "t", "event_type": "thing", "target_name": "work"}
DEADMAN = {"watch_event_type": "beat", "within_seconds": 60}
TIMED = {"event_type": None}


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"name": "events"}, "name"),
        ({"name": "Upper"}, "name"),
        ({"name": "t\n"}, "name"),
        ({"target_name": "a/b"}, "target_name"),
        ({"event_type": None}, "event_type"),
        ({"event_type": "a*b"}, "event_type"),
        ({"event_type": 5}, "event_type"),
        ({"surprise": 1}, "surprise"),
        ({"event_filter": {"data.a": "not a list"}}, "event_filter"),
        ({"event_filter": "text"}, "event_filter"),
        ({"condition": "data.a >"}, "condition"),
        ({"condition": "true || " * 300 + "true"}, "condition"),
        ({"input_mapping": {"a": "{{evnt.data}}"}}, "input_mapping"),
        ({"args": {"__triggerPayload": 1}}, "args"),
        ({"input_mapping": {"a": 1}, "args": {"a": 2}}, "args"),
        ({"inputs": {str(n): {"path": "a"} for n in range(65)}}, "inputs"),
        ({"dedup_key": "{{firing.id}}"}, "dedup_key"),
        ({"dedup_window_seconds": True}, "dedup_window_seconds"),
        ({"dedup_window_seconds": 91 * 86400}, "dedup_window_seconds"),
        ({"webhook": "undefined"}, "webhook"),
        ({"threshold": {"count": 0, "within_seconds": 5}}, "threshold.count"),
        ({"schedule_config": {"cron": "* * * * *"}}, "event_type"),
        (TIMED | {"schedule_config": {"cron": "0 0 31 4 *"}}, "schedule_config.cron"),
        (
            TIMED | {"schedule_config": {"cron": "@daily", "timezone": "Mars"}},
            "schedule_config.timezone",
        ),
        (
            TIMED | {"schedule_config": {"cron": "@daily"}, "deadman_config": DEADMAN},
            "deadman_config",
        ),
        (
            TIMED | {"deadman_config": DEADMAN | {"within_seconds": 59}},
            "deadman_config.within_seconds",
        ),
        (
            TIMED | {"deadman_config": DEADMAN | {"key": "{{data.k}}", "after_event_type": "go"}},
            "deadman_config.on_match",
        ),
    ],
)
def test_a_bad_trigger_is_refused_by_field_and_stores_nothing(standalone, fields, field):
    system = System(standalone.url)
    assert system.post(TRIGGERS, VALID | fields).refused_fields() == [field]
    assert system.redis_keys() == set()
    system.close()


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"{", 400),
        (b"\xff", 400),
        (b'{"name": NaN}', 400),
        (b"[]", 422),
        (b'{"name":' + b"[" * 5000 + b"]" * 5000 + b"}", 422),
        (b"", 422),
    ],
    ids=["cut short", "not text", "NaN", "array", "too deep", "empty"],
)
def test_a_body_that_is_not_a_json_object_is_a_problem(system, body, status):
    answer = system.post(TRIGGERS, body)
    assert answer.expect(status)["detail"]
    assert answer.headers["Content-Type"] == "application/problem+json"


def test_a_body_is_json_whatever_its_content_type_and_a_slash_is_optional(system):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    system.post(f"{TRIGGERS}/", VALID, headers=form).expect(201)
    system.put(f"{TRIGGERS}/t/", b'\xef\xbb\xbf{"description": "a=b"}\r\n', headers=form).expect(
        200
    )
    assert system.get(f"{TRIGGERS}/t")["description"] == "a=b"


def test_wrong_methods_paths_names_and_sizes(system):
    system.trigger()
    wrong = system.request("DELETE", TRIGGERS)
    assert (wrong.status, wrong.headers["Allow"]) == (405, "GET, PATCH, POST")
    head = system.request("HEAD", "/healthz")
    assert (head.status, head.text) == (200, "")
    assert system.request("GET", "/api/nothing").status == 404
    assert system.put(f"{TRIGGERS}/absent", {}).status == 404
    assert system.post(TRIGGERS, VALID).status == 409
    assert system.put(f"{TRIGGERS}/t", {"name": "u"}).refused_fields() == ["name"]
    assert system.put(f"{TRIGGERS}/t", {"instructions": "x" * 70_000}).status == 413
    assert system.request("GET", f"{TRIGGERS}?limit=501").refused_fields() == ["limit"]


def test_an_update_changes_only_what_is_sent_and_null_clears(system):
    system.trigger(description="kept", dedup_key="{{data.k}}", dedup_window_seconds=9)
    changes = {"dedup_key": None, "dedup_window_seconds": None}
    after = system.request("PATCH", f"{TRIGGERS}/t", changes).expect(200)
    assert (after["description"], after["dedup_key"], after["dedup_window_seconds"]) == (
        "kept",
        None,
        300,
    )


def test_what_get_returned_can_be_sent_back_and_changes_nothing(system):
    inputs = {"a": {"path": "a"}, "b": {"path": "b", "default": None}}
    before = system.trigger(inputs=inputs, args={"big": 2**70, "none": [], "real": 7.0})
    system.skip(5)
    assert system.edit(**before) == before
    assert before["inputs"] == inputs
    assert (
        '{"big":1180591620717411303424,"none":[],"real":7.0}'
        in system.request("GET", f"{TRIGGERS}/t").text
    )


def test_replace_creates_or_wholly_replaces_and_a_dry_run_stores_nothing(system):
    system.put(f"{TRIGGERS}/t?replace=true&dry_run=true", VALID).expect(201)
    assert system.redis_keys() == set()
    system.put(f"{TRIGGERS}/t?replace=true", VALID | {"description": "old"}).expect(201)
    assert system.put(f"{TRIGGERS}/t?replace=true", VALID).expect(200)["description"] is None


@pytest.mark.parametrize(
    ("method", "target", "field"),
    [
        ("PUT", "t?dryrun=true", "dryrun"),
        ("PUT", "t?dry_run", "dry_run"),
        ("PUT", "t?dry_run=true&name=u", "name"),
        ("DELETE", "t?dryrun=true", "dryrun"),
        ("POST", "t/backfill?dry_run=true", "dry_run"),
    ],
)
def test_a_change_whose_query_is_not_understood_is_not_made(system, method, target, field):
    system.emit()
    system.dispatch()
    before = system.trigger()
    body = {"description": "new"} if method == "PUT" else {}
    assert system.request(method, f"{TRIGGERS}/{target}", body).refused_fields() == [field]
    assert (system.get(f"{TRIGGERS}/t"), system.firings()) == (before, [])


def test_reads_and_emits_ignore_a_query_that_is_not_theirs(system):
    assert system.get(f"{TRIGGERS}?_=1&limit=")["total"] == 0
    assert system.post("/api/events?from=shop", {"type": "a"}).expect(202)["accepted"]


def test_creating_again_with_a_key_in_use_answers_with_the_existing_trigger(system):
    system.trigger("first", key="stable")
    assert system.post(TRIGGERS, VALID | {"key": "stable"}).expect(200)["name"] == "first"
    system.delete(f"{TRIGGERS}/first")
    assert system.trigger("second", key="stable")["name"] == "second"


def test_triggers_are_listed_by_name_with_filters(system):
    system.trigger("c", event_type="doc.*")
    system.trigger("a", event_type="doc.made", is_active=False)
    system.trigger("b", target_name="other")

    def names(query):
        page = system.get(f"{TRIGGERS}?{query}")
        return [item["name"] for item in page["items"]], page["total"]

    assert names("skip=1&limit=1") == (["b"], 3)
    assert names("active_only=true") == (["b", "c"], 2)
    assert names("event_type=doc.made") == (["a", "c"], 2)
    assert names("target_name=other") == (["b"], 1)


def test_a_name_too_long_for_aws_is_refused(system):
    long = VALID | {"target_name": "x" * 48, "target_type": "function"}
    assert system.post(TRIGGERS, long).refused_fields() == ["target_name"]


def test_no_page_outgrows_a_lambda_answer(system):
    for _ in range(7):
        system.emit(data={"text": '"' * 500_000})
    seen, cursor = 0, ""
    while cursor is not None:
        answer = system.request("GET", f"{TRIGGERS}/events/recent?cursor={cursor}")
        assert len(answer.text) * 2 < 6_000_000
        seen, cursor = seen + len(answer.json["items"]), answer.json["next_cursor"]
    assert seen == 7


def test_with_the_store_down_the_answer_is_503():
    system = System(f"redis://127.0.0.1:{free_port()}")
    for answer in (system.post("/api/events", {"type": "a"}), system.request("GET", "/healthz")):
        assert (answer.status, answer.headers["Retry-After"]) == (503, "5")
