"""The use cases on a Redis server of their own, with default limits and the real clock."""

import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from secrets import token_hex

import redis

from tests.bench.timing import seconds
from tests.support.redis_server import RedisServer
from tocsin.model.json import to_text
from tocsin.model.records import TriggerRecord
from tocsin.model.settings import Settings
from tocsin.model.trigger import Trigger
from tocsin.service.admin.triggers import changes
from tocsin.service.context import Tocsin
from tocsin.service.pipeline.accept import accept
from tocsin.service.pipeline.decide import decide_batch

_COPY_KEYS = """
redis.call('SELECT', ARGV[2])
redis.call('FLUSHDB')
redis.call('SELECT', ARGV[1])
for _, name in ipairs(redis.call('KEYS', '*')) do redis.call('COPY', name, name, 'DB', ARGV[2]) end
"""


class Rig:
    def __init__(self, url: str):
        self.url = url
        self.redis = redis.Redis.from_url(url, protocol=2, socket_timeout=60)
        self.tocsin = Tocsin.of(Settings(redis_url=url))

    def trigger(self, tenant: str, **fields) -> None:
        changes.create(self.tocsin, tenant, {"target_name": "work"} | fields)

    def stateless_triggers(self, tenant: str, definitions: Iterable[dict]) -> None:
        """Written straight to the store, since saving thousands takes longer than measuring."""
        keys, records = self.tocsin.store.keys(tenant), {}
        for fields in definitions:
            spec = Trigger.parse(fields).model_dump(mode="json")
            made = {"uid": token_hex(8), "created_at": 0, "updated_at": 0}
            records[spec["name"]] = to_text(TriggerRecord(spec=spec, **made))
        # Or a store that has keys and no mark would be taken for an earlier release's.
        self.tocsin.store.format_of(keys)
        self.redis.hset(keys["triggers"], mapping=records)
        self.redis.hset(keys["meta"], "definitions", token_hex(8))

    def accept(self, tenant: str, events: Iterable[dict], at_once: int = 500) -> None:
        events = iter(events)
        while batch := list(islice(events, at_once)):
            accept(self.tocsin, tenant, batch)

    def decide(self, tenants: Sequence[str]) -> None:
        """Until nothing is due, the tenants taking turns as they do in a dispatcher."""
        waiting = deque(tenants)
        while waiting:
            tenant = waiting.popleft()
            if decide_batch(self.tocsin, tenant) == 0:
                waiting.append(tenant)

    def undecided(self, tenants: Sequence[str]) -> int:
        hashes = (self.tocsin.store.keys(tenant)["meta"] for tenant in tenants)
        return sum(int(self.redis.hget(name, "backlog") or 0) for name in hashes)

    def queued(self, tenants: Sequence[str]) -> int:
        """How many firings are committed and not yet started."""
        keys = map(self.tocsin.store.keys, tenants)
        hashes = (one[name] for one in keys for name in ("queued", "waiting"))
        return sum(int(count) for name in hashes for count in self.redis.hvals(name))

    def processor_seconds(self, work: Callable[[], object]) -> float:
        """What this process and the server spend on it, which a busy machine changes little."""
        return seconds(work, lambda: time.process_time() + self.server_seconds())

    def server_seconds(self) -> float:
        used = self.redis.info("cpu")
        return used["used_cpu_sys"] + used["used_cpu_user"]

    def save(self) -> None:
        self.redis.eval(_COPY_KEYS, 0, 0, 1)

    def restore(self) -> None:
        """Back to what was saved, so that every round does the same work."""
        self.redis.eval(_COPY_KEYS, 0, 1, 0)


@contextmanager
def new_rig() -> Iterator[Rig]:
    with tempfile.TemporaryDirectory() as folder, RedisServer(Path(folder)) as server:
        rig = Rig(server.url)
        try:
            yield rig
        finally:
            rig.tocsin.store.close()
            rig.redis.close()
