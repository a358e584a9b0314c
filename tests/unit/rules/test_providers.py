import hashlib
import hmac
import re
from urllib.parse import urlencode

import pytest
import standardwebhooks
import stripe
from hypothesis import given
from hypothesis import strategies as st
from slack_sdk.signature import SignatureVerifier

from tocsin.model.errors import InvalidError, UnauthenticatedError
from tocsin.model.time import SECOND, to_datetime
from tocsin.rules.providers import PROVIDERS, Delivery, hash_secret
from tocsin.rules.providers.body import read_body

SENT = 1_798_804_800
NOW = SENT * SECOND
SECRET = "ab12" * 16
BODY = '{"type": "invoice.paid",  "name": "Zoë"}\n'
SIGNING = ["github", "slack", "stripe", "standard"]


def signed_headers(provider, secret=SECRET, body=BODY):
    """By each sender's own library, where it has one."""
    if provider == "github":
        digest = hmac.new(secret.encode(), body.encode(), hashlib.sha256).hexdigest()
        return {"x-hub-signature-256": f"sha256={digest}"}
    if provider == "slack":
        signature = SignatureVerifier(secret).generate_signature(timestamp=str(SENT), body=body)
        return {"x-slack-signature": signature, "x-slack-request-timestamp": str(SENT)}
    if provider == "stripe":
        signature = stripe.WebhookSignature._compute_signature(f"{SENT}.{body}", secret)
        return {"stripe-signature": f"t={SENT},v1={'0' * 64},v1={signature},v0=old"}
    if provider == "standard":
        signature = standardwebhooks.Webhook(secret).sign("m1", to_datetime(NOW), body)
        return {
            "webhook-id": "m1",
            "webhook-timestamp": str(SENT),
            "webhook-signature": f"v1a,other {signature}",
        }
    return {"x-webhook-secret": secret, "x-webhook-timestamp": str(SENT)}


def refusal(provider, headers, body=BODY, secret=SECRET, now=NOW):
    stored = secret if PROVIDERS[provider].needs_plain_secret else hash_secret(secret)
    try:
        PROVIDERS[provider].verify(Delivery(headers, body.encode()), stored, now)
    except UnauthenticatedError as error:
        return str(error)
    return None


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_generated_secret_works_in_the_senders_library(provider):
    secret = PROVIDERS[provider].new_secret()
    PROVIDERS[provider].check_secret(secret)
    assert re.fullmatch("[0-9a-f]{64}", secret)
    assert refusal(provider, signed_headers(provider, secret), secret=secret) is None
    assert "does not match" in refusal(provider, signed_headers(provider, secret))


def test_githubs_published_example_verifies():
    digest = "757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    headers = {"x-hub-signature-256": f"sha256={digest}"}
    assert refusal("github", headers, "Hello, World!", "It's a Secret to Everybody") is None


def test_the_standard_webhooks_published_example_verifies():
    headers = {
        "webhook-id": "msg_p5jXN8AQM9LWM0D4loKWxJek",
        "webhook-timestamp": "1614265330",
        "webhook-signature": "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=",
    }
    secret = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"
    assert refusal("standard", headers, '{"test": 2432232314}', secret, 1614265330_000) is None


@pytest.mark.parametrize("provider", SIGNING)
def test_a_changed_body_is_refused(provider):
    assert "does not match" in refusal(provider, signed_headers(provider), BODY.strip())


@pytest.mark.parametrize("provider", SIGNING)
def test_each_header_of_a_proof_is_required(provider):
    headers = signed_headers(provider)
    for name in headers:
        rest = {other: value for other, value in headers.items() if other != name}
        assert f"{name} header is missing" in refusal(provider, rest).lower()


@pytest.mark.parametrize("provider", ["custom", "slack", "stripe", "standard"])
def test_a_timestamp_is_good_for_five_minutes_either_way(provider):
    headers = signed_headers(provider)
    assert refusal(provider, headers, now=NOW + 300 * SECOND) is None
    assert "301 s in the past" in refusal(provider, headers, now=NOW + 301 * SECOND)
    assert "301 s in the future" in refusal(provider, headers, now=NOW - 301 * SECOND)


@pytest.mark.parametrize("provider", ["slack", "stripe", "standard"])
def test_a_captured_delivery_cannot_be_given_a_new_time(provider):
    headers = {
        name: value.replace(str(SENT), str(SENT + 1))
        for name, value in signed_headers(provider).items()
    }
    assert PROVIDERS[provider].covers_timestamp
    assert "does not match" in refusal(provider, headers)


@pytest.mark.parametrize(
    ("timestamp", "accepted"),
    [
        ("2027-01-01T13:00:00+01:00", True),
        (f"{SENT}.25", True),
        ("2027-01-01T13:00:00Z", False),
        *((text, False) for text in ("2027-01-01T12:00:00", "nan", "", "9" * 5000, f"{NOW}")),
    ],
)
def test_a_custom_timestamp_is_unix_seconds_or_rfc_3339(timestamp, accepted):
    headers = {"x-webhook-secret": SECRET, "x-webhook-timestamp": timestamp}
    assert (refusal("custom", headers) is None) is accepted


def test_the_stored_hash_is_not_the_secret():
    assert "does not match" in refusal("custom", {"x-webhook-secret": hash_secret(SECRET)})


@pytest.mark.parametrize("provider", PROVIDERS)
@given(junk=st.text("tv01=, .é\0\ud800", max_size=12), data=st.data())
def test_a_mangled_header_is_refused_without_quoting_the_proof(provider, junk, data):
    headers = signed_headers(provider)
    name = data.draw(st.sampled_from(sorted(headers)))
    message = refusal(provider, {**headers, name: junk})
    assert message is not None
    assert not re.search(r"[\w+/]{40}", message)


@pytest.mark.parametrize(
    ("provider", "secret"),
    [
        ("github", ""),
        ("stripe", "whsec_abc\n"),
        ("custom", "sécret"),
        ("standard", "not base64!"),
        ("standard", "whsec_"),
    ],
)
def test_a_secret_that_cannot_work_is_refused(provider, secret):
    with pytest.raises(ValueError, match="secret"):
        PROVIDERS[provider].check_secret(secret)


@pytest.mark.parametrize(
    ("provider", "headers", "payload", "name", "delivery_id"),
    [
        ("custom", {"x-webhook-event": "h"}, {"meta": {"kind": "p"}, "type": "t"}, "p", None),
        ("custom", {"x-webhook-event": "h", "x-webhook-id": "1"}, {"type": "t"}, "h", "1"),
        ("custom", {}, {"event": {}, "event_type": "e", "id": "1"}, "e", None),
        ("github", {"x-github-event": "issues"}, {"action": "opened"}, "issues.opened", None),
        ("github", {"x-github-event": "push", "x-github-delivery": "1"}, "text", "push", "1"),
        ("slack", {}, {"type": "x", "event": {"type": "message"}, "event_id": "1"}, "message", "1"),
        ("slack", {}, {"type": "block_actions"}, "block_actions", None),
        ("stripe", {}, {"type": "invoice.paid", "id": "1"}, "invoice.paid", "1"),
        ("standard", {"webhook-id": "1"}, {"type": "user.created"}, "user.created", "1"),
        *((each, {}, odd, None, None) for each in PROVIDERS for odd in (b"\xff", [1], None)),
    ],
)
def test_a_delivery_is_named_and_identified(provider, headers, payload, name, delivery_id):
    delivery = Delivery(headers, b"")
    assert PROVIDERS[provider].event_name(delivery, payload, "meta.kind") == name
    assert PROVIDERS[provider].delivery_id(delivery, payload) == delivery_id


def test_long_delivery_ids_are_shortened_but_stay_apart():
    ids = {PROVIDERS["stripe"].delivery_id(Delivery({}, b""), {"id": "x" * 999 + n}) for n in "12"}
    assert [len(each) for each in ids] == [256, 256]


def test_only_slack_answers_a_challenge():
    payload = {"type": "url_verification", "challenge": "c"}
    assert PROVIDERS["slack"].handshake(payload) == {"challenge": "c"}
    assert PROVIDERS["slack"].handshake({**payload, "type": "event_callback"}) is None
    assert PROVIDERS["custom"].handshake(payload) is None


FORM, JSON = "application/x-www-form-urlencoded", "Application/JSON; charset=utf-8"


@pytest.mark.parametrize(
    ("content_type", "body", "data"),
    [
        (JSON, b'\xef\xbb\xbf{"a": 7}', {"a": 7}),
        (JSON, b"7", 7),
        (JSON, b"{broken", "{broken"),
        (JSON, b"", {}),
        (FORM, b'{"a": "b=c&d+e"}', {"a": "b=c&d+e"}),
        (FORM, urlencode({"payload": '{"a": "é +"}'}).encode(), {"a": "é +"}),
        (FORM, b"payload=hello", {"payload": "hello"}),
        (FORM, b"a=1&b=x+y&b=&c=%C3%A9", {"a": "1", "b": ["x y", ""], "c": "é"}),
        (FORM, b"a=%FF", "a=%FF"),
        (FORM, b"disk full", "disk full"),
        ("text/plain", b"007", "007"),
        ("text/plain", b"[1]", [1]),
        ("text/plain", b"a=1", "a=1"),
        ("image/png", b"\x89PNG", b"\x89PNG"),
        ("", b"\0\1", b"\0\1"),
    ],
)
def test_a_body_becomes_data(content_type, body, data):
    assert read_body(Delivery({"content-type": content_type}, body), 64) == data


@pytest.mark.parametrize("prefix", [b"", b"payload="])
@pytest.mark.parametrize("depth", [65, 100_000])
def test_a_body_that_is_too_deep_is_refused(prefix, depth):
    with pytest.raises(InvalidError, match="64 levels"):
        read_body(Delivery({"content-type": FORM}, prefix + b"[" * depth + b"]" * depth), 64)
