"""Firings on their way to a target: added, claimed, reported on, settled."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from tocsin.engine.decisions import NewFiring
from tocsin.model.json import JsonObject, to_text
from tocsin.model.records import FiringRecord
from tocsin.model.time import SECOND, Millis
from tocsin.store import room
from tocsin.store.connection import Store
from tocsin.store.firings import decode_firing

LEASE = 20 * SECOND
"""Longer than a call to AWS may take."""


class Claim(NamedTuple):
    firing: FiringRecord
    input: str


class Wait(NamedTuple):
    scope: str
    until: Millis


class Claimed(NamedTuple):
    now: Millis
    claims: list[Claim]
    waits: list[Wait]
    next_in: Millis
    """How long until the tenant next has something to launch. -1: never."""


@dataclass
class Report:
    id: str
    attempt: int
    status: Literal["started", "delivered", "queued", "dead"]
    execution_arn: str | None = None
    error: str | None = None
    was_refused: bool = False
    """This attempt certainly started nothing."""
    denied_since: Millis | None = None
    delay: Millis = 0
    event: str | None = None


class Requeue(NamedTuple):
    id: str
    attempts: int
    input: str | None
    target_type: str


def rows_for(firings: Sequence[NewFiring]) -> list[tuple[str | None, ...]]:
    return [
        (
            record.id,
            to_text(record),
            text or "null",
            record.target,
            record.trigger_uid,
            record.error,
        )
        for record, text in firings
    ]


def add(store: Store, tenant: str, firing: NewFiring, events: Sequence[JsonObject]) -> None:
    rows, texts = rows_for([firing]), list(map(to_text, events))
    if limit := store.run(
        "add", store.keys(tenant), firings=rows, events=texts, limits=store.limits
    ):
        raise room.refusal(limit, store.limits)


def claim(store: Store, tenant: str, count: int) -> Claimed:
    now, claims, waits, next_in = store.run("claim", store.keys(tenant), count=count, lease=LEASE)
    return Claimed(
        now,
        [Claim(decode_firing(record), text) for record, text in claims],
        [Wait(*wait) for wait in waits],
        next_in,
    )


def report(store: Store, tenant: str, reports: Sequence[Report], waits: Sequence[Wait]) -> None:
    store.run("report", store.keys(tenant), reports=reports, waits=waits, limits=store.limits)


def settle(
    store: Store,
    tenant: str,
    firing_id: str,
    *,
    status: Literal["succeeded", "failed"],
    was_aborted: bool,
    execution_arn: str,
    output: str | None,
    error: str | None,
    event: JsonObject,
) -> str | None:
    """The firing's new status, or `None` if it was not open."""
    settled: str | None = store.run(
        "settle",
        store.keys(tenant),
        id=firing_id,
        status=status,
        was_aborted=was_aborted,
        execution_arn=execution_arn,
        output=output,
        error=error,
        event=to_text(event),
        limits=store.limits,
    )
    return settled


def cancel(
    store: Store, tenant: str, ids: Sequence[str], *, only_dead: bool = False
) -> list[FiringRecord]:
    """Those of the firings that are kept, as they are afterwards."""
    keys = store.keys(tenant)
    records = store.run("cancel", keys, ids=ids, only_dead=only_dead, limits=store.limits)
    return list(map(decode_firing, records))


def requeue(store: Store, tenant: str, firings: Sequence[Requeue]) -> int:
    return int(store.run("requeue", store.keys(tenant), firings=firings))


def claim_checks(
    store: Store, tenant: str, count: int
) -> tuple[Millis, list[FiringRecord], Millis]:
    """The time, the firings to ask about, and how long until the next."""
    now, records, next_in = store.run("claim_checks", store.keys(tenant), count=count)
    return now, list(map(decode_firing, records)), next_in
