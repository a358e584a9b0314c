"""A tenant's triggers and their index. An edit reads and compiles only what it changed."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from sys import intern
from typing import Any

from tocsin.computing import giving_way
from tocsin.engine.index import TriggerIndex
from tocsin.model.errors import InvalidError
from tocsin.model.settings import KIB
from tocsin.service.context import Tocsin
from tocsin.service.definitions.trigger_entry import Source, TriggerEntry
from tocsin.store.connection import Store
from tocsin.store.definitions import TARGETS, TRIGGERS, trigger_texts

_TENANT_BYTES = 4 * KIB
_TRIGGER_BYTES = 500


class TenantTriggers:
    def __init__(self) -> None:
        self.version: str | None = None
        self.index = TriggerIndex()
        self.by_name: dict[str, TriggerEntry] = {}
        self.unreadable: dict[str, str] = {}
        """The triggers that could not be compiled, and why."""
        self.behind: set[str] = set()
        """Those that have missed events. They are not in the index until they have decided them."""
        self.sampled: dict[str, Any] = {}
        """For `observe_types`, which remembers here what it last took as each type's sample."""
        self.in_use = threading.Lock()
        self._sources: dict[str, Source] = {}
        self._text_bytes = 0

    @property
    def size(self) -> int:
        """Roughly, in bytes, and without what is compiled."""
        triggers = self._text_bytes + _TRIGGER_BYTES * len(self._sources)
        return _TENANT_BYTES + triggers + self.index.size

    def refresh(self, tocsin: Tocsin, tenant: str, version: str) -> None:
        names = self._edited(tocsin.store, tenant, version)
        sources = self._read(tocsin.store, tenant, names)

        # A failure from here on leaves it part done, so the next refresh looks at everything.
        self.version = None
        for name in set(self._sources) if names is None else names:
            if self._sources.get(name) != sources.get(name):
                self._remove(tocsin, name)
        for name, source in giving_way(sources.items()):
            if name not in self._sources:
                self._add(tocsin, name, source)
        self.version = version

    def _edited(self, store: Store, tenant: str, version: str) -> set[str] | None:
        """The triggers that may have changed. `None` for all."""
        if self.version is None:
            return None
        edited = trigger_texts.edited_between(store, tenant, self.version, version)
        if edited and edited.targets:
            edited.triggers.update(
                name for name, one in self._sources.items() if one.target_name in edited.targets
            )
        return edited.triggers if edited else None

    def _read(self, store: Store, tenant: str, names: set[str] | None) -> dict[str, Source]:
        texts = trigger_texts.read(store, tenant, TRIGGERS.name, names)
        pauses = trigger_texts.read(store, tenant, "pauses", names)
        behind = trigger_texts.read(store, tenant, "behind", names)
        targets = {name: self._target_of(name, text) for name, text in texts.items()}
        found = trigger_texts.read(store, tenant, TARGETS.name, set(targets.values()))
        # One copy of a target's text, however many edits its triggers have had.
        target_texts = {name: intern(text) for name, text in found.items()}
        return {
            name: Source(texts[name], pauses.get(name), name in behind, to, target_texts.get(to))
            for name, to in targets.items()
        }

    def _target_of(self, name: str, text: str) -> str:
        known = self._sources.get(name)
        if known and known.text == text:
            return known.target_name
        return TRIGGERS.decode(text).target

    def _add(self, tocsin: Tocsin, name: str, source: Source) -> None:
        entry = TriggerEntry(name, source, tocsin.compiled)
        try:
            entry.compiled()
        except InvalidError as error:
            self.unreadable[name] = f"it cannot be read: {error}"
        else:
            self.by_name[name] = entry
            if not source.is_behind:
                self.index.add(entry)
                entry.drop_if_shared()
        if source.is_behind:
            self.behind.add(name)
        self._sources[name] = source
        self._text_bytes += len(source.text)

    def _remove(self, tocsin: Tocsin, name: str) -> None:
        if source := self._sources.pop(name, None):
            self._text_bytes -= len(source.text)
        if entry := self.by_name.pop(name, None):
            if name not in self.behind:
                self.index.remove(entry)
            tocsin.compiled.drop(entry)
        self.unreadable.pop(name, None)
        self.behind.discard(name)


@contextmanager
def tenant_triggers(tocsin: Tocsin, tenant: str, version: str) -> Iterator[TenantTriggers]:
    """They may be newer than `version`, in which case a commit made with them will be refused."""
    triggers: TenantTriggers | None = tocsin.tenants.get(tenant)
    if triggers is None or not triggers.in_use.acquire(blocking=False):
        # They are changed in place, so a second user at the same moment reads its own.
        triggers = TenantTriggers()
        triggers.in_use.acquire()
    try:
        if triggers.version != version:
            triggers.refresh(tocsin, tenant, version)
        tocsin.tenants.keep(tenant, triggers, triggers.size)
        yield triggers
    finally:
        triggers.in_use.release()
