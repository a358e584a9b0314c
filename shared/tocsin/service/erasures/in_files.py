"""An erasure's work on one file of the archive."""

from collections.abc import Callable, Iterator

from tocsin.archive import lines
from tocsin.archive.files import Files
from tocsin.computing import giving_way
from tocsin.engine.erasure.findings import Survey
from tocsin.engine.erasure.records import Eraser
from tocsin.model.json import JsonObject, decode
from tocsin.service.archive import damage
from tocsin.store.connection import Store

_UNFINISHED = ".partial"
"""What a crash leaves in a folder."""

Picks = Callable[[str], bool]


def events(
    store: Store, files: Files, tenant: str, name: str, picks: Picks
) -> Iterator[JsonObject]:
    if name.startswith("events/"):
        yield from map(decode, map(lines.event_in, _picked(store, files, tenant, name, picks)))


def survey(store: Store, files: Files, tenant: str, name: str, seen_by: Survey) -> None:
    for line in _picked(store, files, tenant, name, seen_by.concerns):
        if (table := lines.table_of(line)) == "events":
            seen_by.see_event(decode(lines.event_in(line)))
            seen_by.see_verdicts(lines.verdicts_in(line))
        elif table == "verdicts":
            seen_by.see_verdicts([lines.later_verdict_in(line)[1]])
        else:
            seen_by.see_firing(decode(line))


def rewritten(files: Files, name: str, eraser: Eraser) -> tuple[list[str] | None, bool]:
    """Its new lines, if any differ, and whether it is damaged."""
    if name.endswith(_UNFINISHED):
        return [], False
    found, is_damaged = _read(files, name)
    if not eraser.concerns("\n".join(found)):
        return None, is_damaged
    new = [erase_line(line, eraser) for line in giving_way(found)]
    return (None if new == found else new), is_damaged


def replace(files: Files, name: str, new_lines: list[str]) -> None:
    """Under its own name and in one step, so a reader meets the old one or the new, whole."""
    if new_lines:
        files.write(name, lines.pack(new_lines))
    else:
        files.delete([name])


def erase_line(line: str, eraser: Eraser) -> str:
    if not eraser.concerns(line):
        return line
    return lines.rewritten(line, eraser.event, eraser.verdict, eraser.firing)


def _picked(store: Store, files: Files, tenant: str, name: str, picks: Picks) -> Iterator[str]:
    found, is_damaged = _read(files, name)
    if is_damaged:
        damage.confirm(store, files, tenant, [name])
    return filter(picks, giving_way(found) if picks("\n".join(found)) else ())


def _read(files: Files, name: str) -> tuple[list[str], bool]:
    if not name.endswith(".jsonl.gz"):
        return [], False
    content = files.read(name)
    whole = lines.unpack_whole(content)
    return (lines.readable_part(content), True) if whole is None else (whole, False)
