"""What the use cases work with. A handler builds one, once."""

import threading
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from tocsin.model.settings import MIB, Settings
from tocsin.service.context.bounded_cache import BoundedCache
from tocsin.service.context.waking import Waker
from tocsin.service.secrets import reveal
from tocsin.store.connection import Store
from tocsin.targets.aws import Aws
from tocsin.targets.http.sender import Sender


class Tally:
    """Figures for the metrics, gathered from many threads."""

    def __init__(self) -> None:
        self._figures: Counter[str] = Counter()
        self._lock = threading.Lock()

    def add(self, name: str, count: int = 1) -> None:
        with self._lock:
            self._figures[name] += count

    def peak(self, name: str, value: int) -> None:
        with self._lock:
            self._figures[name] = max(self._figures[name], value)

    def take(self) -> Counter[str]:
        with self._lock:
            figures, self._figures = self._figures, Counter()
        return figures


@dataclass(frozen=True, eq=False)
class Tocsin:
    settings: Settings
    store: Store
    aws: Aws
    sender: Sender = field(default_factory=Sender)
    tally: Tally = field(default_factory=Tally)
    starting_shared: set[str] = field(default_factory=set)
    """The tenants that are known to start shared targets."""
    aws_for_waking: Aws | None = None

    def __post_init__(self) -> None:
        if arn := self.settings.resting_dispatcher:
            waker = Waker(self.store, self.aws_for_waking or self.aws, arn, self.settings.workers)
            self.store.after_work_for = waker.after_work_for

    # `tenant_triggers` fills these two. Naming their types here would load the engine into the
    # functions that only accept events.
    @cached_property
    def tenants(self) -> BoundedCache[Any]:
        return BoundedCache(self.settings.memory_mb * MIB // 5)

    @cached_property
    def compiled(self) -> BoundedCache[Any]:
        return BoundedCache(self.settings.memory_mb * MIB * 2 // 5)

    @property
    def serves_several_tenants(self) -> bool:
        return len(self.tenants) > 1

    @classmethod
    def of(cls, settings: Settings) -> Self:
        store = Store(settings, lambda: reveal(settings.redis_password))
        return cls(settings, store, Aws(), aws_for_waking=Aws.for_waking())
