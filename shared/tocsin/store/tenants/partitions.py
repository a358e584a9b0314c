"""How a dispatcher finds its work: a poll of each partition, and wake-up calls in between."""

from collections.abc import Iterator
from typing import Literal, NamedTuple, cast, get_args

from tocsin.model.time import MINUTE, SECOND, Millis
from tocsin.store.connection import Store, store_errors

Work = Literal["decide", "launch", "check", "archive", "rollout"]

LOOK_AHEAD = 2 * SECOND
LEAN_LOOK_AHEAD = MINUTE
"""Not for the chores, archiving and asking about executions, which can wait for the next tick."""
LEAN_STAY = 2 * SECOND
"""A lean dispatcher goes on looking for this long after it starts, and after its last work."""


class Due(NamedTuple):
    work: Work
    tenant: str
    delay: Millis
    """Negative if it is overdue."""


class Poll(NamedTuple):
    memory_percent: int
    is_clock_ahead: bool
    """The store's clock is too far ahead of this process's to be believed."""
    has_refused: bool
    """Something was refused for want of memory since the last poll."""
    due: list[Due]


def poll(
    store: Store,
    partition: int,
    invocation: str,
    *,
    takes_over: bool,
    ahead: Millis = LOOK_AHEAD,
    stays_for: Millis = 0,
) -> Poll | None:
    """`None` once a newer invocation has taken the partition over.

    With `stays_for`, the caller promises another poll after that time, so nobody need wake it.
    """
    reply = store.run(
        "poll",
        store.partition_keys(partition),
        invocation=invocation,
        takes_over=takes_over,
        ahead=ahead,
        chores_ahead=LOOK_AHEAD,
        stays_for=stays_for,
    )
    if reply is None:
        return None
    now, percent, clock_ignored, has_refused, *lists = reply
    if percent is None:
        percent = memory_percent(store, partition)
        store.run("note_memory", store.partition_keys(partition), percent=percent)
    due = [
        Due(work, tenant, int(time) - now)
        for work, flat in zip(get_args(Work), lists, strict=True)
        for tenant, time in zip(flat[::2], flat[1::2], strict=True)
    ]
    return Poll(percent, clock_ignored > 0, bool(has_refused), due)


def claim_wake_up(store: Store, partition: int) -> tuple[bool, Millis]:
    """Whether the caller must wake a resting dispatcher, and for how long one is then awake."""
    must_wake, awake_for = store.run(
        "claim_wake_up",
        store.partition_keys(partition),
        ahead=LEAN_LOOK_AHEAD,
        chores_ahead=LOOK_AHEAD,
    )
    # One that has been called for may come at once, and be gone before that claim runs out.
    return bool(must_wake), min(awake_for, LEAN_STAY)


def memory_percent(store: Store, partition: int) -> int:
    """Of the server that holds the partition. One without `maxmemory` is never full."""
    info = store.memory_of_node(store.partition_keys(partition)["dispatcher"])
    return 100 * info["used_memory"] // info["maxmemory"] if info.get("maxmemory") else 0


def wake_ups(store: Store, patience_seconds: float) -> Iterator[Due | None]:
    """Yields `None` once it is listening, and after each quiet spell."""
    with store_errors(), store.single_node() as node, node.pubsub() as listener:
        listener.subscribe(store.channel)
        while True:
            message = listener.get_message(timeout=patience_seconds)
            if message is None or message["type"] != "message":
                yield None
                continue
            work, tenant, delay = message["data"].split()
            yield Due(cast(Work, work), tenant, int(delay))


def ping(store: Store) -> None:
    store.run("ping", store.partition_keys(0))
