"""What the catalog keeps of a payload: a small sample, and the schema that it suggests."""

from tocsin.model.json import Json, JsonObject, encode
from tocsin.model.settings import KIB
from tocsin.rules.excerpt import cut

_INFERRED_FROM_BYTES = 64 * KIB
_ITEMS_AND_CHARACTERS = ((10, 500), (3, 100), (1, 20))


def shrink_sample(payload: Json, max_bytes: int) -> Json | None:
    """The payload with every key, and lists and strings cut until it fits. None if it cannot."""
    if len(encode(payload)) <= max_bytes:
        return payload
    for items, characters in _ITEMS_AND_CHARACTERS:
        payload = _shorten(payload, items, characters)
        if len(encode(payload)) <= max_bytes:
            return payload
    return None


def infer_schema(payload: Json) -> JsonObject:
    """Nothing in it is required: one payload does not show which keys are optional."""
    from genson import SchemaBuilder

    sample = shrink_sample(payload, _INFERRED_FROM_BYTES)
    builder = SchemaBuilder(schema_uri=None)
    builder.add_object(type(payload)() if sample is None and payload is not None else sample)
    schema: JsonObject = _nothing_required(builder.to_schema())
    return schema


def _shorten(value: Json, items: int, characters: int) -> Json:
    if isinstance(value, dict):
        return {name: _shorten(item, items, characters) for name, item in value.items()}
    if isinstance(value, list):
        return [_shorten(item, items, characters) for item in value[:items]]
    return cut(value, characters) if isinstance(value, str) else value


def _nothing_required(schema: Json) -> Json:
    if isinstance(schema, list):
        return [_nothing_required(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    # The keyword holds a list; a property that happens to be named "required" holds a schema.
    return {
        name: _nothing_required(item)
        for name, item in schema.items()
        if not (name == "required" and isinstance(item, list))
    }
