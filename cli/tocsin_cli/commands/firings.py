"""`tocsin firings`."""

from typing import Annotated

import typer

from tocsin.model.firing import Status
from tocsin_cli.connect import connect
from tocsin_cli.exits import CommandError, Exit
from tocsin_cli.following import Follow, Timeout, report
from tocsin_cli.options import wants_json
from tocsin_cli.output import counted, print_done, print_json, print_table, print_yaml

firings = typer.Typer()

FiringId = Annotated[str, typer.Argument(metavar="ID")]


@firings.command("list")
def list_(
    context: typer.Context,
    trigger: Annotated[str | None, typer.Option(help="Only this trigger's.")] = None,
    target: Annotated[str | None, typer.Option(help="Only this target's.")] = None,
    status: Annotated[Status | None, typer.Option(help="Only those with this status.")] = None,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, help="How many.")] = 20,
) -> None:
    """List firings, newest first."""
    client = connect(context)
    found = list(client.firings.recent(trigger=trigger, target=target, status=status, limit=limit))
    if wants_json(context):
        print_json(found)
        return
    rows = (
        [each.id, each.status, each.trigger_name, each.target_name, each.created_at, each.error]
        for each in found
    )
    print_table(["Id", "Status", "Trigger", "Target", "Created", "Error"], rows, "No firings.")


@firings.command()
def show(context: typer.Context, firing_id: FiringId) -> None:
    """Show a firing, with its input, its output and what caused it."""
    firing = connect(context).firings.get(firing_id)
    if wants_json(context):
        print_json(firing)
    else:
        print_yaml({name: value for name, value in firing if value is not None})


@firings.command()
def follow(context: typer.Context, firing_id: FiringId, timeout: Timeout = None) -> None:
    """Wait for a firing's end, and print its output."""
    report(context, connect(context).firings.get(firing_id), follow=True, timeout=timeout)


@firings.command()
def retry(
    context: typer.Context,
    firing_id: Annotated[str | None, typer.Argument(metavar="ID")] = None,
    trigger: Annotated[str | None, typer.Option(help="Retry all its dead firings.")] = None,
    follow: Follow = False,
    timeout: Timeout = None,
) -> None:
    """Retry one firing, or all the dead ones of a trigger."""
    if firing_id is not None and trigger is None:
        report(context, connect(context).firings.retry(firing_id), follow, timeout)
    elif trigger is not None and firing_id is None and not follow:
        _retry_dead(context, trigger)
    else:
        raise CommandError("Give a firing's ID, or else --trigger without --follow.")


@firings.command()
def cancel(
    context: typer.Context,
    firing_id: Annotated[str | None, typer.Argument(metavar="ID")] = None,
    trigger: Annotated[str | None, typer.Option(help="Give up on all its dead firings.")] = None,
) -> None:
    """Cancel one firing and stop its execution, or cancel all the dead ones of a trigger."""
    if firing_id is not None and trigger is None:
        firing = connect(context).firings.cancel(firing_id)
        print_done(context, firing, f"Firing {firing.id} is {firing.status}.")
    elif trigger is not None and firing_id is None:
        result = connect(context).firings.cancel_dead(trigger)
        print_done(context, result, f"Cancelled {counted(result.cancelled, 'firing')}.")
    else:
        raise CommandError("Give a firing's ID, or else --trigger.")


def _retry_dead(context: typer.Context, trigger: str) -> None:
    # One request only: a firing that dies again would be retried for ever by a loop.
    result = connect(context).firings.retry_dead(trigger)
    print_done(context, result, f"Retried {counted(result.retried, 'firing')}.")
    if result.remaining:
        cause = "their cause stands, or there were too many for one request"
        raise CommandError(f"{result.remaining:,} still dead: {cause}.", code=Exit.FAILED)
