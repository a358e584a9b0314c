"""Tables for people and JSON for scripts. Text reaches Rich only as `Text`, never as markup."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import typer
from pydantic_core import to_jsonable_python
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Column, Table
from rich.text import Text

from tocsin.model.json import Json
from tocsin_cli.files.writers import to_json, to_yaml
from tocsin_cli.options import wants_json
from tocsin_cli.terminal import say, tell, visible

_COLORS = {
    **dict.fromkeys(["on", "fired", "succeeded", "delivered"], "green"),
    **dict.fromkeys(["off", "pending", "held", "queued", "started"], "yellow"),
    **dict.fromkeys(["error", "failed", "dead"], "red"),
}
_COLORED_COLUMNS = ("State", "Status", "Verdict")
_UNBROKEN_COLUMNS = ("Id", "Name", "Position", "Type", "URL")


def print_json(value: object, indent: int | None = 2) -> None:
    typer.echo(to_json(to_jsonable_python(value), indent))


def print_yaml(value: object) -> None:
    typer.echo(to_yaml(to_jsonable_python(value)), nl=False)


def print_done(context: typer.Context, result: object, sentence: str) -> None:
    if wants_json(context):
        print_json(result)
    else:
        say(sentence)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[Json]], empty: str) -> None:
    columns = [
        Column(name, overflow="fold", no_wrap=name in _UNBROKEN_COLUMNS) for name in headings
    ]
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(_cell, headings, row))
    if table.row_count:
        _print(table)
    else:
        tell(empty)


def print_fields(fields: Mapping[str, Json]) -> None:
    table = Table(Column(style="bold"), Column(overflow="fold"), box=None, pad_edge=False)
    table.show_header = False
    for name, value in fields.items():
        if value not in (None, []):
            table.add_row(Text(name), _cell(name, value))
    _print(table)


def brief(value: Json, width: int = 100) -> str:
    text = to_json(value, indent=None)
    return text if len(text) <= width else f"{text[: width - 3]}..."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@contextmanager
def progress(label: str, total: int | None) -> Iterator[Callable[[int], None]]:
    """A bar on standard error, if that is a terminal."""
    with Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        disable=not sys.stderr.isatty(),
    ) as bar:
        task = bar.add_task(label, total=total)
        yield lambda count: bar.advance(task, count)


def _cell(heading: str, value: Json) -> Text:
    if isinstance(value, list):
        value = ", ".join(map(str, value))
    text = "-" if value in (None, "") else visible(str(value))
    return Text(text, style=_COLORS.get(text, "") if heading in _COLORED_COLUMNS else "")


def _print(table: Table) -> None:
    # In a pipe a row stays on one line, for grep.
    console = Console(width=None if sys.stdout.isatty() else 100_000)
    with console.capture() as captured:
        console.print(table)
    for line in captured.get().splitlines():
        typer.echo(line.rstrip())
