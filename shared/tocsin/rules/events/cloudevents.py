"""Reading what is sent to the emit routes: plain bodies, and CloudEvents in all three modes."""

import base64
import re
from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import unquote

from tocsin.model.errors import InvalidError, MalformedError, TooLargeError
from tocsin.model.json import Json, JsonObject, check_depth, encode, item_texts, least_size, parse
from tocsin.model.settings import Limits
from tocsin.rules.events import bodies
from tocsin.rules.events.attributes import (
    PRODUCT_EXTENSIONS,
    RESERVED_SOURCES,
    check_attribute,
    check_event_type,
)
from tocsin.rules.events.bodies import FORM, UnreadableError, is_json, media_type
from tocsin.rules.events.traces import trace_of
from tocsin.rules.excerpt import cut

__all__ = ["check_event_type", "read_cloudevent", "read_event", "read_events"]

_PLAIN_FIELDS = ("type", "source", "data", "id", "subject", "time", "traceparent")
_ALIASES = {"name": "type", "payload": "data"}
_REQUIRED_IN_A_CLOUDEVENT = ("specversion", "id", "source")
_MAX_FIELDS = 64
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*)"')

_Problems = list[tuple[str, str]]


def read_events(
    headers: Mapping[str, str],
    body: bytes,
    *,
    default_source: str,
    limits: Limits,
    keep_tenant: bool = False,
) -> tuple[list[JsonObject], bool]:
    """The events, and whether they came as a batch. Header names are in lower case.

    With `keep_tenant` each has the `tenantid` that was sent, which the caller must take out.
    """
    most = max(limits.batch_bytes, limits.event_bytes)
    if len(body) > most:
        raise TooLargeError(
            f"The body is {len(body):,} bytes; the limit is {limits.event_bytes:,} for an event "
            f"and {limits.batch_bytes:,} for a batch"
        )
    try:
        plain = bodies.inflate(headers, body, most)
        sent, events = _read_request(headers, plain, default_source, limits)
    except UnreadableError as cause:
        raise MalformedError(f"The body cannot be read, because {cause}.") from None
    is_batch = isinstance(sent, list)
    if keep_tenant:
        for event, value in zip(events, sent if is_batch else [sent], strict=True):
            event["tenantid"] = value.get("tenantid")
    trace = trace_of(headers)
    return [trace | event for event in events] if trace else events, is_batch


def _read_request(
    headers: Mapping[str, str], body: bytes, default_source: str, limits: Limits
) -> tuple[Json, list[JsonObject]]:
    """What was sent, and the events in it."""
    declared = media_type(headers)
    is_cloudevent = declared.startswith("application/cloudevents")
    if not is_cloudevent and ("ce-specversion" in headers or "ce-type" in headers):
        _check_size("The event", len(body), limits)
        value, is_cloudevent = _from_binary_mode(headers, body, limits), True
    else:
        body = _in_utf8(headers, body)
        if len(body) > limits.event_bytes:
            _check_unparsed(body, limits)
        value = _parse(body, limits)
        if isinstance(value, list):
            return value, _read_batch(value, len(body), is_cloudevent, default_source, limits)
        if declared.startswith("application/cloudevents-batch"):
            raise InvalidError("body", "a CloudEvents batch is an array")
        _check_size("The event", len(body), limits)
    if is_cloudevent:
        _check_required(value, "")
    return value, [read_event(value, default_source=default_source, limits=limits)]


def read_event(
    value: Json,
    *,
    default_source: str,
    limits: Limits,
    field: str = "",
    allow_reserved_source: bool = False,
) -> JsonObject:
    """One plain or structured event. `field` is where in the request it stands.

    A sample for a dry run may stand for one of the product's own events, such as a delivery
    with its `headers`; an emit may not.
    """
    if not isinstance(value, dict):
        raise InvalidError(field or "body", 'must be an object such as {"type": "order.placed"}')
    if len(value) > _MAX_FIELDS:
        raise InvalidError(field or "body", "has too many fields; put the payload under data")
    problems: _Problems = []
    kept: JsonObject = {}
    if allow_reserved_source and isinstance(value.get("headers"), dict):
        value = dict(value)
        kept["headers"] = {name.lower(): text for name, text in value.pop("headers").items()}
    given = value if "specversion" in value else _from_plain(value, problems)
    event = _attributes(given, problems) | kept
    if given.get("type") is None:
        problems.append(("type", "is required"))
    if event.get("source", "").startswith(RESERVED_SOURCES) and not allow_reserved_source:
        problems.append(("source", f"cannot begin with {' or '.join(RESERVED_SOURCES)}"))
    event.setdefault("source", default_source)
    event.update(_data(given, problems))
    if problems:
        first, *more = [(_within(field, name), message) for name, message in problems]
        raise InvalidError(*first, *more)
    check_depth(_within(field, "data"), event.get("data"), limits.event_depth)
    return event


def read_cloudevent(value: JsonObject, limits: Limits) -> JsonObject:
    _check_required(value, "")
    return read_event(value, default_source="", limits=limits)


def _in_utf8(headers: Mapping[str, str], body: bytes) -> bytes:
    charset = bodies.charset_of(headers.get("content-type"))
    return body if charset == "utf-8" else bodies.as_text(body, charset).encode()


def _check_unparsed(body: bytes, limits: Limits) -> None:
    """Parsing takes far longer than this, and can take 40 times the body's room."""
    items = item_texts(body)
    if items is None:
        _check_size("The event", len(body), limits)
    else:
        _check_count(len(items), limits)
        for index, item in enumerate(items):
            if least_size(item) > limits.event_bytes:
                _check_size(_event_among(len(items), index), len(item), limits)


def _parse(body: bytes, limits: Limits) -> Json:
    try:
        # The limit is on an event's data, which may stand in an event in a batch.
        return parse(body, limits.event_depth + 2)
    except InvalidError:
        raise InvalidError(
            "data", f"is nested more than {limits.event_depth} levels deep"
        ) from None


def _read_batch(
    values: list[Json], size: int, is_cloudevent: bool, default_source: str, limits: Limits
) -> list[JsonObject]:
    _check_count(len(values), limits)
    if size > limits.batch_bytes:
        raise TooLargeError(f"The batch is {size:,} bytes; the limit is {limits.batch_bytes:,}")
    events = []
    for index, value in enumerate(values):
        if size > limits.event_bytes:
            _check_size(_event_among(len(values), index), len(encode(value)), limits)
        if is_cloudevent:
            _check_required(value, str(index))
        events.append(
            read_event(value, default_source=default_source, limits=limits, field=str(index))
        )
    return events


def _event_among(count: int, index: int) -> str:
    return f"Event {index}" if count > 1 else "The event"


def _check_count(count: int, limits: Limits) -> None:
    if count > limits.batch_events:
        raise TooLargeError(f"The batch has {count:,} events; the limit is {limits.batch_events:,}")


def _check_size(what: str, size: int, limits: Limits) -> None:
    if size > limits.event_bytes:
        raise TooLargeError(f"{what} is {size:,} bytes; the limit is {limits.event_bytes:,}")


def _check_required(value: Json, field: str) -> None:
    missing = [
        (_within(field, name), "is required in a CloudEvent")
        for name in _REQUIRED_IN_A_CLOUDEVENT
        if isinstance(value, dict) and value.get(name) is None
    ]
    if missing:
        raise InvalidError(*missing[0], *missing[1:])


def _from_plain(value: JsonObject, problems: _Problems) -> JsonObject:
    given: JsonObject = {}
    for written, item in value.items():
        name = _ALIASES.get(written, written)
        if name in _PLAIN_FIELDS:
            if given.setdefault(name, item) != item:
                problems.append((written, f"{name} is given twice, under its two names"))
        elif name not in PRODUCT_EXTENSIONS:
            problems.append((written, f"is not one of the fields {', '.join(_PLAIN_FIELDS)}"))
    return given


def _from_binary_mode(headers: Mapping[str, str], body: bytes, limits: Limits) -> JsonObject:
    given: JsonObject = {}
    for header, text in headers.items():
        if header in ("ce-data", "ce-data_base64"):
            raise InvalidError(header, "in binary mode the data is the body")
        if header.startswith("ce-"):
            try:
                given[header.removeprefix("ce-")] = unquote(_without_quotes(text), errors="strict")
            except UnicodeDecodeError:
                raise InvalidError(cut(header, 80), "is not percent-encoded UTF-8") from None
    return given | _binary_mode_data(headers, body, limits) if body else given


def _without_quotes(text: str) -> str:
    """HTTP lets any header's value be written as a quoted string."""
    quoted = _QUOTED.fullmatch(text.strip())
    return re.sub(r"\\(.)", r"\1", quoted[1]) if quoted else text.strip()


def _binary_mode_data(headers: Mapping[str, str], body: bytes, limits: Limits) -> JsonObject:
    declared = media_type(headers)
    if declared in ("", FORM):  # What a sender that names no type ends up with.
        with suppress(MalformedError):
            return {"data": _parse(body, limits)}
    content_type = {"datacontenttype": headers["content-type"]} if declared else {}
    if is_json(declared):
        return content_type | {"data": _parse(_in_utf8(headers, body), limits)}
    is_textual = declared in ("", FORM) or declared.startswith("text/") or declared.endswith("xml")
    if is_textual:
        with suppress(UnreadableError):
            text = bodies.as_text(body, bodies.charset_of(headers.get("content-type")))
            return content_type | {"data": text}
    return content_type | {"data_base64": base64.b64encode(body).decode()}


def _attributes(given: JsonObject, problems: _Problems) -> JsonObject:
    event = {}
    for name, value in given.items():
        if value is None or name in ("data", "data_base64") or name in PRODUCT_EXTENSIONS:
            continue
        try:
            event[name] = check_attribute(name, value)
        except ValueError as error:
            problems.append((name, str(error)))
    event.pop("specversion", None)
    return event


def _data(given: JsonObject, problems: _Problems) -> JsonObject:
    encoded = given.get("data_base64")
    if encoded is None:
        return {"data": given.get("data", {})}
    if given.get("data") is not None:
        problems.append(("data_base64", "cannot be given together with data"))
    try:
        base64.b64decode(encoded, validate=True)
    except (ValueError, TypeError):
        problems.append(("data_base64", "must be a string in base64"))
    return {"data_base64": encoded}


def _within(field: str, name: str) -> str:
    return f"{field}.{cut(name, 80)}" if field else cut(name, 80)
