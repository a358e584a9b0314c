"""The names of Redis keys.

A tenant hashes to a partition, and the partition is the hash tag of all its keys. So one script
can change a tenant's keys together with its partition's lists of due work, on a cluster too.
"""

from functools import lru_cache
from zlib import crc32

FORMAT = 3
"""The storage format that this code reads and writes. `migrations` knows the earlier ones."""

PARTITIONS = 16
"""Part of the storage format: changing it would move tenants away from their data."""

_SHARED_BY_PARTITION = frozenset(
    {"due_decide", "due_launch", "due_check", "due_archive", "dispatcher", "format", "bindings"}
    | {"tenants", "installs", "pack_troubles", "due_rollout"}
)


def partition_of(tenant: str) -> int:
    return crc32(tenant.lower().encode()) % PARTITIONS


def partitions_of(worker: int, workers: int) -> range:
    return range(worker, PARTITIONS, workers)


class RedisKeys:
    def __init__(self, prefix: str, partition: int, tenant: str = "") -> None:
        self.tenant = tenant
        self._partition = f"{prefix}:{{{partition}}}:"
        self._tenant = f"{self._partition}t:{tenant}:"
        self._encoded: dict[tuple[str, ...], tuple[bytes, ...]] = {}

    @property
    def pattern(self) -> str:
        """Matches all of the tenant's own keys."""
        return f"{self._tenant}*"

    def __getitem__(self, name: str) -> str:
        return (self._partition if name in _SHARED_BY_PARTITION else self._tenant) + name

    def encoded(self, names: tuple[str, ...]) -> tuple[bytes, ...]:
        """Kept, since a script declares dozens of keys on every call."""
        if (keys := self._encoded.get(names)) is None:
            keys = self._encoded[names] = tuple(self[name].encode() for name in names)
        return keys

    def values(self, scope: str) -> str:
        return self[f"state:{scope}"]

    def times(self, scope: str) -> str:
        return self[f"times:{scope}"]

    def of_scopes(self, scopes: list[str]) -> list[str]:
        return [key for scope in scopes for key in (self.values(scope), self.times(scope))]


keys_of = lru_cache(maxsize=256)(RedisKeys)
