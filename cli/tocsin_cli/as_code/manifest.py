"""The file that `apply` takes, checked as far as it can be without the API."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any

from pydantic import ValidationError

from tocsin.model.base import invalid
from tocsin.model.json import Json, JsonObject
from tocsin_cli.as_code.kinds import KINDS, Kind, concise
from tocsin_cli.exits import CommandError
from tocsin_cli.files.faults import item_label, refuse

UNCHANGED = "Nothing was changed."

_SECTIONS = ", ".join(kind.section for kind in reversed(KINDS))


@dataclass(frozen=True)
class Item:
    place: str
    fields: JsonObject
    secret: str | None = field(repr=False)


Manifest = dict[Kind, dict[str, Item]]
"""Only the lists that the file has, each by name."""


def parse(document: Json, origin: str) -> Manifest:
    if not isinstance(document, dict) or not document:
        raise CommandError(f"{origin}: must hold one or more of the lists {_SECTIONS}")
    mistakes = [f"{origin}: {text}" for text in _unknown_sections(document)]
    manifest: Manifest = {}
    for kind in KINDS:
        if kind.section in document:
            manifest[kind] = _section(kind, document[kind.section], origin, mistakes)
    if mistakes:
        raise refuse(mistakes, UNCHANGED)
    return manifest


def _unknown_sections(document: JsonObject) -> Iterator[str]:
    known = [kind.section for kind in KINDS]
    for name in document:
        # As in Compose files, `x-` keys are a place for YAML anchors.
        if name not in known and not name.startswith("x-"):
            yield f"{name}: is not one of the lists {_SECTIONS}"


def _section(kind: Kind, listed: Json, origin: str, mistakes: list[str]) -> dict[str, Item]:
    items: dict[str, Item] = {}
    if not isinstance(listed, list | None):
        mistakes.append(f"{origin}: {kind.section}: must be a list; in YAML, items begin with '- '")
        return items
    for index, written in enumerate(listed or []):
        place = f"{origin}: {item_label(kind.section, index, written)}"
        if not isinstance(written, dict):
            mistakes.append(f"{place}: must be a mapping of fields")
            continue
        try:
            model = kind.model.model_validate(written)
        except ValidationError as error:
            mistakes += [f"{place}: {_explain(kind, each)}" for each in error.errors()]
            continue
        name = getattr(model, kind.name_field)
        if name in items:
            mistakes.append(f"{place}: {kind.name_field}: is the same as an earlier item's")
        items[name] = Item(place, concise(model), getattr(model, "secret", None))
    return items


def _explain(kind: Kind, error: Any) -> str:
    text = str(invalid([error]))
    if error["type"] == "string_type" and isinstance(error["input"], int | float):
        return f"{text}; put it in quotes"
    if error["type"] == "extra_forbidden" and len(error["loc"]) == 1:
        known = [field.alias or name for name, field in kind.model.model_fields.items()]
        for nearest in get_close_matches(error["loc"][0], known, n=1):
            return f"{text}; did you mean {nearest}?"
    return text
