"""Puts a Lua script together. Each lies beside the Python that runs it.

A line `-- uses: a b` brings in `a.lua` and `b.lua` from the `lib` folders. Every `key.name` in the
result is declared to Redis, and any further keys are reached with `extra_key(n)`. A script that
writes is refused while its tenant is being erased, unless it is one of those that erase it, and
while the store is in another format, unless it accepts events or migrates.
"""

import re
from collections.abc import Iterator
from functools import cache
from hashlib import sha1
from pathlib import Path
from typing import NamedTuple

from tocsin.store.keys import FORMAT

_FOLDER = Path(__file__).parents[1]
_TOP_LEVEL_LOCAL = re.compile(r"(?<=\n)local ((?:function )?(\w+(?:, \w+)*)(?:\(| =))")
_TOP_LEVEL_FUNCTION = re.compile(
    r"^local function (?P<name>\w+).*\n(?:(?: .*)?\n)+end$", re.MULTILINE
)
_COMMENT_LINE = re.compile(r"^ *--.*$", re.MULTILINE)
_ACCEPTING_SCRIPTS = ("accept", "note_rejection")
_ERASING_SCRIPTS = ("begin_erasing", "erase_keys", "end_erasing")
_NOT_WHILE_ERASING = """
if args.tenant ~= '' and call('EXISTS', key.erasing) == 1 then
  return redis.error_reply('ERASING the tenant')
end"""


class Script(NamedTuple):
    source: str
    sha: str
    key_names: tuple[str, ...]
    may_make_work: bool


def _with_libraries(source: str, libraries: dict[str, str]) -> None:
    for line in re.findall(r"^-- uses: (.+)$", source, re.MULTILINE):
        for name in line.split():
            if name not in libraries:
                [path] = _FOLDER.glob(f"*/lib/{name}.lua")
                library = "\n" + path.read_text(encoding="utf-8")
                _with_libraries(library, libraries)
                libraries[name] = library


def _words(code: str) -> set[str]:
    return set(re.findall(r"\w+", _COMMENT_LINE.sub("", code)))


def _without_unused_functions(library: str, wanted: set[str]) -> str:
    """Each would be made anew on every call, and its keys sent with it."""
    for function in reversed(list(_TOP_LEVEL_FUNCTION.finditer(library))):
        before, after = library[: function.start()], library[function.end() :]
        if function["name"] not in wanted | _words(after):
            library = before + after
    return library


def _enclosed(libraries: list[str], body: str) -> list[str]:
    """Lua allows 200 locals in a scope, so each library shows only those that later code names."""
    parts, wanted = [body], _words(body)
    for whole in reversed(libraries):
        library = _without_unused_functions(whole, wanted)
        block, shown = library, []
        for declaration, names in _TOP_LEVEL_LOCAL.findall(library):
            if not wanted.isdisjoint(names.split(", ")):
                block = block.replace(f"\nlocal {declaration}", f"\n{declaration}", 1)
                shown.append(names)
        parts.append(f"local {', '.join(shown or ['_'])}\ndo\n{block}\nend")
        wanted |= _words(library)
    return parts[::-1]


def _guards(path: Path, shebang: str) -> Iterator[str]:
    # A change is refused when it opens, before it can judge anything by records of another format.
    if ("no-writes" in shebang and path.stem != "open_change") or path.stem == "mark_format":
        return
    is_any_format = path.stem in _ACCEPTING_SCRIPTS or path.parent.name == "migrations"
    yield f"local FORMAT, RUNS_IN_ANY_FORMAT = {FORMAT}, {str(is_any_format).lower()}"
    yield (_FOLDER / "scripts/lib/format.lua").read_text(encoding="utf-8")
    if path.stem not in _ERASING_SCRIPTS and path.stem != "open_change":
        yield _NOT_WHILE_ERASING


@cache
def load_script(name: str) -> Script:
    [path] = _FOLDER.glob(f"*/{name}.lua")
    shebang, _, body = path.read_text(encoding="utf-8").partition("\n")
    libraries: dict[str, str] = {}
    _with_libraries(f"-- uses: prelude\n{body}", libraries)
    prelude, *used = libraries.values()
    code = "\n".join([prelude, *_guards(path, shebang), *_enclosed(used, body)])
    names = tuple(sorted(set(re.findall(r"\bkey\.([a-z_]+)", code))))
    table = ", ".join(f"{key} = KEYS[{index}]" for index, key in enumerate(names, start=1))
    source = "\n".join(
        [
            shebang,
            f"local key = {{ {table} }}",
            f"local function extra_key(index) return KEYS[{len(names)} + index] end",
            code,
        ]
    )
    may_make_work = "no-writes" not in shebang and any(one.startswith("due_") for one in names)
    sha = sha1(source.encode(), usedforsecurity=False).hexdigest()
    return Script(source, sha, names, may_make_work)
