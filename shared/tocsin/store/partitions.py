"""How a dispatcher finds its work: a poll of each partition, and wake-up calls in between."""

from collections.abc import Iterator
from typing import Literal, NamedTuple, cast, get_args

from tocsin.model.errors import UnavailableError
from tocsin.model.settings import MIB
from tocsin.model.time import SECOND, Millis
from tocsin.store.connection import STORE_ERRORS, Store

Work = Literal["decide", "launch", "check"]

LOOK_AHEAD = 2 * SECOND


class Due(NamedTuple):
    work: Work
    tenant: str
    delay: Millis


class Poll(NamedTuple):
    memory_percent: int
    due: list[Due]


def poll(store: Store, partition: int, invocation: str, *, takes_over: bool) -> Poll | None:
    """`None` once a newer invocation has taken the partition over."""
    reply = store.run(
        "poll",
        store.partition_keys(partition),
        invocation=invocation,
        takes_over=takes_over,
        ahead=LOOK_AHEAD,
    )
    if reply is None:
        return None
    now, memory_percent, *lists = reply
    due = [
        Due(work, tenant, max(0, int(time) - now))
        for work, flat in zip(get_args(Work), lists, strict=True)
        for tenant, time in zip(flat[::2], flat[1::2], strict=True)
    ]
    return Poll(memory_percent, due)


def wake_ups(store: Store, patience_seconds: float) -> Iterator[Due | None]:
    """Yields `None` once it is listening, and after each quiet spell."""
    try:
        with store.single_node() as node, node.pubsub() as listener:
            listener.subscribe(store.channel)
            while True:
                message = listener.get_message(timeout=patience_seconds)
                if message and message["type"] == "message":
                    work, tenant, delay = message["data"].split()
                    yield Due(cast(Work, work), tenant, int(delay))
                else:
                    yield None
    except STORE_ERRORS as error:
        raise UnavailableError("The store is not answering.") from error


def tenants_with_history(store: Store, partition: int) -> list[str]:
    """History expires, so a tenant that has any is due at some time."""
    return list(store.call("ZRANGE", store.partition_keys(partition)["due_decide"], 0, -1))


def shed_history(store: Store, tenant: str, down_to_percent: int) -> bool:
    return bool(store.run("shed", store.keys(tenant), percent=down_to_percent, bytes=MIB))


def ping(store: Store) -> None:
    store.call("EXISTS", store.partition_keys(0)["dispatcher"])
