"""Sending a file of events. All of it is read before any is sent, and a send that stops part
of the way says exactly how far it came."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from more_itertools import constrained_batches

from tocsin.client import Client, NoAnswerError
from tocsin.model.errors import InvalidError, TocsinError, TooLargeError
from tocsin.model.event import Receipt
from tocsin.model.json import Json, JsonObject, encode
from tocsin_cli.exits import CommandError, Exit, exit_for
from tocsin_cli.files.faults import refuse
from tocsin_cli.files.json_reader import Line, read_lines
from tocsin_cli.files.sources import origin_of, read_text
from tocsin_cli.output import counted, progress

BATCH_EVENTS = 500
BATCH_BYTES = 2 * 1024 * 1024


class Outgoing(NamedTuple):
    unit: str
    number: int
    event: JsonObject

    @property
    def place(self) -> str:
        return f"{self.unit} {self.number}"


Batch = list[Outgoing]


def events_in(file: str, event_type: str | None, defaults: JsonObject, start: int) -> Batch:
    origin = origin_of(file)
    unit, lines = "line", read_lines(read_text(file), origin)
    if event_type is not None:
        lines = [Line(number, {"type": event_type, "data": value}) for number, value in lines]
    elif len(lines) == 1 and isinstance(lines[0].value, list):
        unit, lines = "item", [Line(*each) for each in enumerate(lines[0].value, start=1)]
    lines = [line for line in lines if line.number >= start]
    if not lines:
        raise CommandError(f"{origin}: has no events from {unit} {start} on")
    mistakes = [
        f"{origin}: {unit} {number}: {mistake}"
        for number, value in lines
        if (mistake := _mistake_in(value))
    ]
    if mistakes:
        raise refuse(mistakes, "Nothing was sent.")
    return [Outgoing(unit, number, defaults | value) for number, value in lines]


def send(
    client: Client, events: Batch, origin: str, cause: str | None, key: str | None
) -> list[Receipt]:
    receipts: list[Receipt] = []
    batches = deque(_batches(events))
    batch: Batch = []
    try:
        with progress("Sending", len(events)) as advance:
            while batches:
                batch = batches.popleft()
                own_key = key and f"{key} {_span(batch)}"
                try:
                    sent = [each.event for each in batch]
                    receipts += client.emit_batch(sent, cause=cause, idempotency_key=own_key)
                    advance(len(batch))
                except TooLargeError:
                    if len(batch) == 1:
                        raise
                    # The server's limits are settings; halving finds them, or the one large event.
                    batches.extendleft([batch[len(batch) // 2 :], batch[: len(batch) // 2]])
                batch = []
    except TocsinError as error:
        in_doubt = batch if isinstance(error, NoAnswerError) else []
        lines = [*_causes(error, batch, origin), *_account(events, len(receipts), in_doubt)]
        if error.items:
            lines = [*_refused_by_tenant(error, batch, events, origin)]
        raise CommandError(*lines, code=exit_for(error)) from error
    except KeyboardInterrupt:
        account = _account(events, len(receipts), batch)
        raise CommandError("Interrupted.", *account, code=Exit.INTERRUPTED) from None
    return receipts


def _mistake_in(value: Json) -> str | None:
    if not isinstance(value, dict):
        return 'must be an event, such as {"type": "order.placed", "data": {}}'
    event_type = value.get("type", value.get("name"))
    if not (isinstance(event_type, str) and event_type):
        return "type: is required, as text; to send payloads, name their TYPE in the command"
    return None


def _batches(events: Batch) -> Iterator[Batch]:
    def size(each: Outgoing) -> int:
        return len(encode(each.event))

    return map(list, constrained_batches(events, BATCH_BYTES, BATCH_EVENTS, size, strict=False))


def _causes(error: TocsinError, batch: Batch, origin: str) -> Iterator[str]:
    if isinstance(error, TooLargeError):
        yield f"{origin}: {batch[0].place}: {error}"
    elif isinstance(error, InvalidError):
        for field, message in error.problems:
            index, _, rest = field.partition(".")
            if index.isdecimal() and int(index) < len(batch):
                yield f"{origin}: {batch[int(index)].place}: {rest or 'event'}: {message}"
            else:
                yield f"{origin}: {_span(batch)}: {field}: {message}"
    else:
        yield str(error)


def _refused_by_tenant(
    error: TocsinError, batch: Batch, events: Batch, origin: str
) -> Iterator[str]:
    end = events.index(batch[-1]) + 1
    for each, item in zip(batch, error.items, strict=True):
        if not item.accepted:
            yield f"{origin}: {each.place}: {item.detail}"
    yield f"The rest of {_span(events[:end])} were accepted."
    if unsent := events[end:]:
        yield f"Not sent: {_span(unsent)}. Send those with --start {unsent[0].number}."


def _account(events: Batch, accepted: int, in_doubt: Batch) -> Iterator[str]:
    unsent = events[accepted + len(in_doubt) :]
    if not accepted and not in_doubt:
        yield "Nothing was accepted."
        return
    if accepted:
        yield f"Accepted: {_span(events[:accepted])} ({counted(accepted, 'event')})."
    if in_doubt:
        yield f"Not known: {_span(in_doubt)}; all or none were accepted. `tocsin tail` shows which."
    if unsent:
        yield f"Not accepted: {_span(unsent)}. Send those with --start {unsent[0].number}."


def _span(events: Batch) -> str:
    first, last = events[0], events[-1]
    return first.place if first is last else f"{first.unit}s {first.number} to {last.number}"
