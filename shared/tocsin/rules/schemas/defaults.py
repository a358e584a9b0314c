"""Filling in the defaults that a schema gives for missing properties."""

from tocsin.model.json import Json, JsonObject, decode, encode
from tocsin.rules.budget import Budget
from tocsin.rules.schemas.structure import items_of, parts_of, properties_of

_MAX_STEPS = 300_000
_MAX_DEPTH = 100
_BYTES_A_STEP = 4


def fill_defaults(schema: JsonObject, value: Json) -> Json:
    """The value is left as it is if the defaults never end, or would add over a megabyte."""
    try:
        return _Filler(schema).fill([schema], value, 0)
    except OverflowError:
        return value


class _Filler:
    def __init__(self, root: JsonObject) -> None:
        self._root = root
        self._budget = Budget(_MAX_STEPS, "too many defaults")

    def fill(self, schemas: list[Json], value: Json, depth: int) -> Json:
        if not schemas or not isinstance(value, dict | list):
            return value
        if depth > _MAX_DEPTH:
            raise OverflowError("a default holds itself")
        parts = self._parts(schemas)
        self._budget.spend(len(value))
        if isinstance(value, list):
            items = [schema for part in parts for schema in items_of(part)]
            return [self.fill(items, item, depth + 1) for item in value]
        filled = dict(value)
        for name, described in self._properties(parts).items():
            if name not in filled:
                self._add_default(filled, name, described)
            if name in filled:
                filled[name] = self.fill(described, filled[name], depth + 1)
        return filled

    def _properties(self, parts: list[Json]) -> dict[str, list[Json]]:
        described: dict[str, list[Json]] = {}
        for part in parts:
            self._budget.spend(len(properties_of(part)))
            for name, schema in properties_of(part).items():
                described.setdefault(name, []).append(schema)
        return described

    def _add_default(self, value: JsonObject, name: str, schemas: list[Json]) -> None:
        for part in self._parts(schemas):
            if isinstance(part, dict) and "default" in part:
                encoded = encode(part["default"])
                self._budget.spend((len(name) + len(encoded)) // _BYTES_A_STEP)
                value[name] = decode(encoded)
                return

    def _parts(self, schemas: list[Json]) -> list[Json]:
        # Only `allOf`: which branch of an `anyOf` is meant cannot be told from a missing value.
        parts = parts_of(self._root, schemas, ("allOf",))
        self._budget.spend(len(parts))
        return parts
