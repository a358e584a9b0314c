"""`tocsin catalog`."""

from typing import Annotated

import typer

from tocsin_cli.as_code.kinds import concise
from tocsin_cli.connect import connect
from tocsin_cli.exits import CommandError, Exit
from tocsin_cli.options import wants_json
from tocsin_cli.output import print_json, print_table, print_yaml


def catalog(
    context: typer.Context,
    words: Annotated[list[str] | None, typer.Argument(metavar="WORDS...")] = None,
    webhook: Annotated[str | None, typer.Option(help="Only this endpoint's event names.")] = None,
    show: Annotated[
        str | None, typer.Option(metavar="TYPE", help="Show one type, with sample and schema.")
    ] = None,
) -> None:
    """Search the event types, best match first."""
    if show is not None:
        _show(context, show, webhook)
        return
    found = connect(context).catalog(" ".join(words or []) or None, webhook)
    if wants_json(context):
        print_json(found)
        return
    rows = (
        [each.type, each.kind, each.webhook, each.last_seen, each.triggers, each.description]
        for each in found
    )
    headings = ["Type", "Kind", "Webhook", "Last seen", "Triggers", "Description"]
    print_table(headings, rows, empty="No event type matches.")


def _show(context: typer.Context, event_type: str, webhook: str | None) -> None:
    found = [e for e in connect(context).catalog(event_type, webhook) if e.type == event_type]
    if not found:
        raise CommandError(f"The catalog has no type {event_type}.", code=Exit.NOT_FOUND)
    entry = min(found, key=lambda each: each.webhook or "")
    if wants_json(context):
        print_json(entry)
    else:
        print_yaml(concise(entry))
