"""Dotted paths into JSON, such as `data.items.0.id`."""

import re
from collections.abc import Callable, Iterator
from enum import Enum
from typing import Final

from tocsin.model.json import Json
from tocsin.rules.excerpt import excerpt

Path = tuple[str, ...]

MAX_PATH_CHARACTERS = 1024
MAX_PATH_KEYS = 128


class _Missing(Enum):
    MISSING = "missing"


MISSING: Final = _Missing.MISSING
"""What a path leads to when it leads nowhere. `None` cannot say so: it is JSON's null."""

_STEP = re.compile(
    r"""  \.  (?P<name>   [^.\[\]]+ )
        | \[  (?P<index>  [0-9]+    )  \]
        | \[" (?P<double> [^"]*     ) "\]
        | \[' (?P<single> [^']*     ) '\]
    """,
    re.VERBOSE,
)
_INDEX = re.compile(r"[0-9]{1,9}")


def parse_path(text: str) -> Path:
    """Read `a.b.0`, which may also be written `a.b[0]` or `a["b"][0]`."""
    text = text.strip()
    steps = text if text.startswith("[") else f".{text}"
    keys = []
    position = 0
    while step := _STEP.match(steps, position):
        keys.append(step[step.lastgroup or 0])
        position = step.end()
    if position < len(steps):
        raise ValueError(f"{excerpt(text)} is not a path: join keys with dots, as in items.0.id")
    return check_path_size(tuple(keys))


def check_path_size(path: Path) -> Path:
    if len(path) > MAX_PATH_KEYS or sum(map(len, path)) > MAX_PATH_CHARACTERS:
        raise ValueError(
            f"the path {excerpt('.'.join(path))} is too long: the limit is "
            f"{MAX_PATH_KEYS} keys and {MAX_PATH_CHARACTERS} characters"
        )
    return path


def lookup(value: Json, path: Path) -> Json:
    """The value at the path, or `MISSING`. `{"a": {"b": 1}}` is tried before `{"a.b": 1}`."""
    found = value
    try:
        for key in path:
            found = found[key]
    except (KeyError, TypeError):
        return _search(value, path, 0)
    return found


def compile_lookup(path: Path) -> Callable[[Json], Json]:
    """`lookup` for one path, unrolled for the usual lengths."""
    if len(path) == 2:
        first, second = path

        def lookup_two(value: Json) -> Json:
            try:
                return value[first][second]
            except (KeyError, TypeError):
                return _search(value, path, 0)

        return lookup_two
    if len(path) == 3:
        first, second, third = path

        def lookup_three(value: Json) -> Json:
            try:
                return value[first][second][third]
            except (KeyError, TypeError):
                return _search(value, path, 0)

        return lookup_three
    return lambda value: lookup(value, path)


def keys_along(value: dict[str, Json], path: Path, start: int) -> Iterator[tuple[str, int]]:
    """The object's keys that spell a part of the path from `start`, each with where it ends."""
    key = path[start]
    for end in range(start + 1, len(path)):
        if key in value:
            yield key, end
        key = f"{key}.{path[end]}"
    if key in value:
        yield key, len(path)


def _search(value: Json, path: Path, start: int) -> Json:
    # The keys above a value fix how much of the path they use, so no value is visited twice.
    if start == len(path):
        return value
    if isinstance(value, dict):
        for key, end in keys_along(value, path, start):
            if (found := _search(value[key], path, end)) is not MISSING:
                return found
    elif isinstance(value, list) and _INDEX.fullmatch(path[start]):
        index = int(path[start])
        if index < len(value):
            return _search(value[index], path, start + 1)
    return MISSING
