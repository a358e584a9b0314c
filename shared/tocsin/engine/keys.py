"""The optional `key` template that gives a stage one state for each value."""

from tocsin.engine.decisions import StageError
from tocsin.engine.rule_errors import in_field
from tocsin.model.errors import InvalidError
from tocsin.model.json import JsonObject
from tocsin.rules.paths import Path
from tocsin.rules.templates import compile_key

_LONGEST_SHOWN = 100


def shown(key: str) -> str:
    return repr(key if len(key) <= _LONGEST_SHOWN else key[:_LONGEST_SHOWN] + "…")


def paths_within_event(template_paths: tuple[Path, ...]) -> tuple[Path, ...]:
    return tuple(path[1:] for path in template_paths if path[0] == "event" and path[1:])


class Key:
    def __init__(self, field: str, text: str | None) -> None:
        self.field = field
        with in_field(field):
            self._template = None if text is None else compile_key(text)
        self.paths: tuple[Path, ...] = tuple(self._template.paths) if self._template else ()
        self.is_constant = text is not None and not self.paths
        if any(path[0] != "event" for path in self.paths):
            raise InvalidError(field, "a key can read only the event")

    def find(self, event: JsonObject) -> str | None:
        """`None` if the event lacks a part of it. Without a template, every event has `""`."""
        return self._template.render({"event": event}) if self._template else ""

    def require(self, event: JsonObject) -> str:
        key = self.find(event)
        if key is None:
            assert self._template
            raise StageError(f"{self.field} is {self._template.text}, which this event lacks")
        return key

    def phrase(self, key: str) -> str:
        """For the end of a reason."""
        return f" for the key {shown(key)}" if self._template else ""
