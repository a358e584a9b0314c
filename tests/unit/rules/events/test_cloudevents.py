import json

import pytest

from tocsin.model.errors import InvalidError, MalformedError, TooLargeError
from tocsin.model.settings import Limits
from tocsin.rules.events.cloudevents import read_event, read_events

LIMITS = Limits(event_bytes=500, batch_bytes=1500, batch_events=5, event_depth=3)
CLOUD_EVENT = {"specversion": "1.0", "id": "1", "source": "s", "type": "t"}
STRUCTURED = {"content-type": "Application/CloudEvents+JSON; charset=utf-8"}
BATCH = {"content-type": "application/cloudevents-batch+json"}
BINARY = {f"ce-{name}": value for name, value in CLOUD_EVENT.items()}


def read(body, headers=None):
    encoded = body if isinstance(body, bytes) else json.dumps(body).encode()
    return read_events(headers or {}, encoded, default_source="me", limits=LIMITS)


@pytest.mark.parametrize(
    ("body", "event"),
    [
        ({"type": "t", "subject": None}, {"data": {}}),
        ({"name": "t", "payload": [7]}, {"data": [7]}),
        ({"type": "t", "data": None, "id": 7}, {"data": None, "id": "7"}),
        ({"type": "t", "data": [[[1]]], "position": "p"}, {"data": [[[1]]]}),
        (
            {"type": "t", "time": "2027-01-01t00:30:00.123456789+01:00"},
            {"data": {}, "time": "2026-12-31T23:30:00.123456789Z"},
        ),
    ],
)
def test_a_plain_body_is_one_event(body, event):
    assert read(body, {"content-type": "text/plain"}) == (
        [{"type": "t", "source": "me", **event}],
        False,
    )


@pytest.mark.parametrize("headers", [{}, STRUCTURED])
def test_an_event_from_the_log_loses_only_the_products_extensions(headers):
    logged = {**CLOUD_EVENT, "region": "eu", "tenantid": "other", "chain": ["a"], "data": 1}
    [event], _ = read(logged, headers)
    assert event == {"id": "1", "source": "s", "type": "t", "region": "eu", "data": 1}


@pytest.mark.parametrize("headers", [{}, BATCH])
@pytest.mark.parametrize("count", [0, 1, 5])
def test_an_array_is_a_batch(headers, count):
    events, is_batch = read([{**CLOUD_EVENT, "id": str(n)} for n in range(count)], headers)
    assert is_batch
    assert [event["id"] for event in events] == [str(n) for n in range(count)]


@pytest.mark.parametrize(
    ("content_type", "body", "data"),
    [
        ("application/json", b"[1]", {"data": [1]}),
        ("text/plain", b"007", {"data": "007"}),
        ("application/octet-stream", b"ab", {"data_base64": "YWI="}),
    ],
)
def test_in_binary_mode_the_body_is_the_data(content_type, body, data):
    headers = {**BINARY, "content-type": content_type, "ce-subject": "%C3%A9%2520+"}
    attributes = {"id": "1", "source": "s", "type": "t", "subject": "é%20+"}
    assert read(body, headers) == ([{**attributes, "datacontenttype": content_type, **data}], False)


def test_json_from_curl_is_json_in_binary_mode():
    [event], _ = read({"a": 1}, {**BINARY, "content-type": "application/x-www-form-urlencoded"})
    assert event == {"id": "1", "source": "s", "type": "t", "data": {"a": 1}}


@pytest.mark.parametrize(
    ("body", "headers", "field"),
    [
        ({}, {}, "type"),
        (7, {}, "body"),
        *(({"type": bad}, {}, "type") for bad in ("a.*", "a b", "a\n", "", 7, "x" * 257)),
        ({"type": "t", "name": "u"}, {}, "name"),
        ({"type": "t", "amount": 1}, {}, "amount"),
        ({"type": "t", "source": "tocsin/schedule"}, {}, "source"),
        ({"type": "t", "source": "webhook/github"}, {}, "source"),
        ({"type": "t", "id": ""}, {}, "id"),
        ({"type": "t", "time": "2027-01-01T00:00:00"}, {}, "time"),
        ({"type": "t", "time": "0001-01-01T00:00:00+01:00"}, {}, "time"),
        ({"type": "t", "data": [[[[1]]]]}, {}, "data"),
        ({"type": "t", "data": [[[[[[[1]]]]]]]}, {}, "data"),
        ([{"type": "t"}, {"type": "*"}], {}, "1.type"),
        ([{"type": "t"}, []], {}, "1"),
        ({**CLOUD_EVENT, "specversion": "0.3"}, {}, "specversion"),
        ({**CLOUD_EVENT, "id": None}, STRUCTURED, "id"),
        ({**CLOUD_EVENT, "Trace-Id": "x"}, STRUCTURED, "Trace-Id"),
        ({**CLOUD_EVENT, "extra": {}}, STRUCTURED, "extra"),
        ({**CLOUD_EVENT, "data": 1, "data_base64": "AA=="}, STRUCTURED, "data_base64"),
        ({**CLOUD_EVENT, "data_base64": "?"}, STRUCTURED, "data_base64"),
        (CLOUD_EVENT, BATCH, "body"),
        (b"", {**BINARY, "ce-source": "%74ocsin/x"}, "source"),
        (b"", {**BINARY, "ce-subject": "%FF"}, "ce-subject"),
        (b"", {**BINARY, "ce-data": "x"}, "ce-data"),
    ],
)
def test_a_bad_event_names_its_field(body, headers, field):
    with pytest.raises(InvalidError) as refusal:
        read(body, headers)
    assert [name for name, _ in refusal.value.problems] == [field]


@pytest.mark.parametrize("body", [b"", b"type=t", b'{"type": "\xff"}', b'{"data": NaN}'])
def test_a_body_that_is_not_json_is_malformed(body):
    with pytest.raises(MalformedError):
        read(body)


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        ({"type": "t", "data": "x" * 500}, {}),
        ([{"type": "t", "data": "x" * 500}], {}),
        ([{"type": "t", "data": "x" * 400}] * 4, {}),
        ([{"type": "t"}] * 6, {}),
        (b"x" * 501, BINARY),
    ],
)
def test_past_a_limit_the_request_is_too_large(body, headers):
    with pytest.raises(TooLargeError, match="the limit is"):
        read(body, headers)


@pytest.mark.parametrize("size", [480, 600])
@pytest.mark.parametrize(("before", "named"), [(0, "The event is"), (1, "Event 1 is")])
def test_a_large_event_is_numbered_only_if_its_batch_has_others(before, named, size):
    with pytest.raises(TooLargeError, match=named):
        read([*[{"type": "t"}] * before, {"type": "t", "data": "x" * size}])


def test_a_sample_may_stand_for_a_delivery():
    sample = {"type": "webhook.received", "source": "webhook/github"}
    event = read_event(sample, default_source="me", limits=LIMITS, allow_reserved_source=True)
    assert event["source"] == "webhook/github"
