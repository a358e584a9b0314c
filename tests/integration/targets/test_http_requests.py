"""What an `http` target's settings make of an input, and of the answer."""

import json
import ssl
from contextlib import closing
from urllib.parse import parse_qs

import pytest
from cryptography import x509
from standardwebhooks import Webhook

from tests.support.calling import CallingSystem
from tests.support.certificates import write_certificate
from tests.support.receiver import Receiver, answer, json_answer
from tests.support.system import TRIGGERS

WORK = "/api/admin/targets/work"
AWKWARD = "a/b?c=d&e#f%2F+ Zoë {{secrets.key}}"
ENCODED = "a%2Fb%3Fc%3Dd%26e%23f%252F%2B%20Zo%C3%AB%20%7B%7Bsecrets.key%7D%7D"


@pytest.fixture
def system(calling_system):
    return calling_system


@pytest.fixture
def save(system, receiver):
    def save(path="/in", **settings):
        return system.put(WORK, {"url": receiver.url + path, **settings}).expect(201)

    return save


@pytest.mark.parametrize(
    ("method", "body"),
    [("put", b'{"n":1}'), ("PATCH", b'{"n":1}'), ("DELETE", b'{"n":1}'), ("GET", b"")],
)
def test_the_method_is_used_and_a_get_has_no_body(system, receiver, save, method, body):
    secret = save(method=method)["secret"]

    system.launch({"n": 1})

    [got] = receiver.received
    assert (got.method, got.body, "content-type" in got.headers) == (
        method.upper(),
        body,
        bool(body),
    )
    Webhook(secret).verify(got.body, got.headers, json_parse=False)


def test_text_stays_text_in_a_url_a_header_and_a_form(system, receiver, save):
    secret = save(
        "/orders/{{input.id}}/n-{{ input.n }}?q={{input.id}}&firing={{firing.id}}",
        headers={"X-Order": "order {{input.id}}"},
        body={"id": "{{input.id}}", "n": "{{input.n}}", "tags": ["a", True], "no": "{{input.no}}"},
        body_format="form",
        secrets={"key": "never-to-be-sent"},
    )["secret"]

    firing = system.launch({"id": AWKWARD, "n": 17})

    [got] = receiver.received
    assert got.path == f"/orders/{ENCODED}/n-17?q={ENCODED}&firing={firing['id']}"
    assert got.headers["x-order"].encode("latin-1").decode() == f"order {AWKWARD}"
    assert got.headers["content-type"] == "application/x-www-form-urlencoded"
    assert parse_qs(got.body.decode()) == {"id": [AWKWARD], "n": ["17"], "tags": ["a", "true"]}
    Webhook(secret).verify(got.body, got.headers, json_parse=False)


@pytest.mark.parametrize(
    ("settings", "given", "said"),
    [
        ({"path": "/a/{{input.id}}"}, {}, "url: {{input.id}} has no value"),
        ({"path": "/a?id={{input.id}}"}, {"id": None}, "url: {{input.id}} has no value"),
        ({"path": "/a/{{input.id}}/b"}, {"id": ""}, "segment of the path ''"),
        ({"path": "/a/{{input.id}}?b=/c"}, {"id": "."}, "segment of the path '.'"),
        ({"path": "/a/{{input.id}}"}, {"id": ".."}, "segment of the path '..'"),
        ({"path": "/a/.{{input.id}}{{input.no}}"}, {"id": ".", "no": ""}, "of the path '..'"),
        ({"path": "/a/{{input.id}}"}, {"id": "x" * 70_000}, "url: must be a URL of up to"),
        ({"headers": {"A": "{{input.id}}"}}, {}, "headers.A: {{input.id}} has no value"),
        ({"headers": {"A": "{{input.id}}"}}, {"id": "1\r\nB: 2"}, "headers.A: its value holds"),
        ({"body": "{{input.id}}", "body_format": "form"}, {"id": 1}, "body: a form needs"),
        ({"body": ["{{input.id}} "] * 6}, {"id": "x" * 200_000}, "body: the template's result"),
    ],
)
def test_a_request_that_cannot_be_made_is_dead_and_unsent(
    system, receiver, save, settings, given, said
):
    save(**settings)

    firing = system.launch(given)

    assert (firing["status"], receiver.received) == ("dead", [])
    assert said in firing["error"]


def test_an_empty_or_dotted_value_is_fine_where_it_is_not_a_whole_segment(system, receiver, save):
    save("/a{{input.none}}/v{{input.dots}}?b={{input.none}}&c=/{{input.dots}}")

    system.launch({"none": "", "dots": ".."})

    assert receiver.received[0].path == "/a/v..?b=&c=/.."


@pytest.mark.parametrize(
    ("given", "status", "said"),
    [
        (json_answer({"ok": True, "more": "x" * 100_000}), "delivered", None),
        (answer(200, rb'{"ok": true, "cut": "\ud83d"}'), "delivered", None),
        (json_answer({"ok": True}, 202), "dead", "HTTP 202: success is false"),
        (json_answer({"ok": False, "error": "no_channel"}), "dead", '"error": "no_channel"'),
        (answer(200, b"<html>"), "dead", "success could not be judged"),
        (json_answer({"ok": True}, 503), "queued", "HTTP 503"),
    ],
)
def test_a_2xx_that_fails_success_is_dead(system, receiver, save, given, status, said):
    save(success="status == 200 && body.ok")
    receiver.answers.append(given)

    firing = system.launch({})

    assert firing["status"] == status
    assert said in firing["error"] if said else firing["error"] is None


def test_success_reads_a_body_that_is_not_json_as_text(system, receiver, save):
    save(success="body.startsWith('ok')")
    receiver.answers.append(answer(200, b"ok\n"))

    assert system.launch({})["status"] == "delivered"


def test_a_target_trusts_the_authority_that_it_names(standalone, tmp_path):
    both = write_certificate(tmp_path / "server.pem", x509.DNSName("billing.invalid"))
    certificate = both.read_text().partition("-----BEGIN PRIVATE")[0]
    served = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    served.load_cert_chain(both)

    with Receiver(served) as receiver, closing(CallingSystem(standalone.url, receiver)) as system:
        system.put(WORK, {"url": f"https://billing.invalid:{receiver.port}/"}).expect(201)
        assert "CERTIFICATE_VERIFY_FAILED" in system.launch({})["error"]
        with_key = system.put(WORK, {"ca_certificates": both.read_text()})
        system.put(WORK, {"ca_certificates": certificate}).expect(200)
        system.run(2)

        assert with_key.refused_fields() == ["ca_certificates"]
        assert system.statuses() == ["delivered"]


def test_a_dry_run_shows_the_request_without_its_secrets(system, receiver, save):
    save(
        "/orders/{{input.id}}?key={{secrets.key}}",
        method="PUT",
        headers={
            "X-Pin": "4711",
            "X-Order": "no. {{input.id}}",
            "X-Key": "s3cr3t-part:{{input.id}}",
        },
        body={"key": "{{secrets.key}}", "id": "{{input.id}}"},
        secrets={"key": "the-named-secret"},
    )
    system.trigger(input_mapping={"id": "{{data.id}}"})

    def dry_run(data, **options):
        sample = {"event": {"type": "thing", "data": data}}
        return system.post(f"{TRIGGERS}/t/test", sample, **options).expect(200)

    request = dry_run({"id": "a b"})["request"]
    assert (request["method"], request["url"]) == (
        "PUT",
        f"{receiver.url}/orders/a%20b?key=[hidden]",
    )
    assert json.loads(request["body"]) == {"key": "[hidden]", "id": "a b"}
    shown = {name: value for name, value in request["headers"].items() if name.startswith("x-")}
    assert shown == {"x-pin": "[hidden]", "x-order": "no. a b", "x-key": "[hidden]a b"}
    assert dry_run({"id": 1}, token=system.key("viewer"))["request"]["url"] == receiver.url
    assert "would be dead: url: {{input.id}} has no value" in dry_run({})["reason"]
    assert receiver.received == []


def test_the_defaults_of_http_do_not_hinder_a_change_of_type(system, save):
    save()

    changed = system.put(WORK, {"type": "workflow", "url": None}).expect(200)

    assert (changed["method"], changed["timeout_seconds"], changed["headers"]) == (None, None, None)
