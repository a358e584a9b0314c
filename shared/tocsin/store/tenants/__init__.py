"""Finding the tenants, and erasing one."""

from itertools import islice

from tocsin.model.tenants import Tenant
from tocsin.model.time import Millis
from tocsin.store.connection import Store, format_refusal
from tocsin.store.keys import FORMAT, PARTITIONS

_KEYS_AT_ONCE = 1_000
_TENANTS_AT_ONCE = 250
_SHOWING_TROUBLE = ("meta", "dead", "archive", "erasing", "attempts")


def names(store: Store) -> list[str]:
    return sorted(name for partition in range(PARTITIONS) for name in names_in(store, partition))


def names_in(store: Store, partition: int) -> list[str]:
    """A partition has its list only once it is migrated."""
    keys = store.partition_keys(partition)
    if (number := store.format_of(keys)) < FORMAT:
        raise format_refusal(number)
    return list(store.call("HVALS", keys["tenants"]))


def maybe_troubled(store: Store) -> list[str]:
    """All that have dead or failed firings, errors or problems, and perhaps a few more."""
    found: list[str] = []
    for partition in range(PARTITIONS):
        listed = iter(names_in(store, partition))
        while some := list(islice(listed, _TENANTS_AT_ONCE)):
            theirs = [store.keys(one)[name] for one in some for name in _SHOWING_TROUBLE]
            found += store.run("find_troubled", store.partition_keys(partition), theirs, names=some)
    return sorted(found)


def read(store: Store, name: str) -> Tenant | None:
    reply = store.run("read_tenant", store.keys(name))
    if reply is None:
        return None
    fields = ("triggers", "backlog", "dead", "bytes_used", "is_erasing")
    return Tenant.model_validate({"id": name} | dict(zip(fields, reply, strict=True)))


def begin_erasing(store: Store, tenant: str) -> None:
    store.run("begin_erasing", store.keys(tenant))


def erasure_due_in(store: Store, tenant: str) -> Millis | None:
    """`None` unless the tenant is being erased."""
    delay: Millis | None = store.run("erasure_due", store.keys(tenant))
    return delay


def refuse_if_erased(store: Store, tenant: str) -> None:
    store.run("refuse_if_erased", store.keys(tenant))


def erase_keys(store: Store, tenant: str) -> None:
    """All but those that show it as being erased, and say where its files are."""
    keys = store.keys(tenant)
    last = (keys["erasing"], keys["meta"], keys["archive_places"])
    found = (key for key in store.scan(keys.pattern) if key not in last)
    while some := list(islice(found, _KEYS_AT_ONCE)):
        store.run("erase_keys", keys, some, count=len(some))


def end_erasing(store: Store, tenant: str, again_in: Millis | None = None) -> Millis:
    """With `again_in`, it only ends this attempt. Returns how long until the next, or -1."""
    delay: Millis = store.run("end_erasing", store.keys(tenant), again_in=again_in)
    return delay
