"""`tocsin shared`."""

from typing import Annotated

import typer

from tocsin.model.json import Json
from tocsin.model.shared_target import SharedTargetView
from tocsin_cli.connect import connect
from tocsin_cli.dropping import dropped_by
from tocsin_cli.options import DropPending
from tocsin_cli.output import print_done, print_list
from tocsin_cli.terminal import warn

shared = typer.Typer()


@shared.command("list")
def list_(context: typer.Context) -> None:
    """List the shared targets."""

    def row(target: SharedTargetView) -> list[Json]:
        return [target.name, target.type, "public" if target.is_public else "closed", target.arn]

    found, headings = connect(context).shared_targets.all(), ["Name", "Type", "Access", "ARN"]
    print_list(context, found, headings, row, empty="No shared targets.")


@shared.command("set")
def set_(
    context: typer.Context,
    name: str,
    arn: str,
    public: Annotated[
        bool, typer.Option("--public", help="Tenants' own triggers may start it too.")
    ] = False,
) -> None:
    """Create or change a shared target. On AWS, bind_target also grants access to it."""
    target = connect(context).shared_targets.set(name, arn, is_public=public)
    print_done(context, target, f"Set the {'public' if public else 'closed'} target {name}.")


@shared.command()
def delete(context: typer.Context, name: str, drop_pending: DropPending = False) -> None:
    """Delete a shared target. The workflow, function or queue itself stays."""
    for loss in dropped_by(connect(context).shared_targets.delete, name, drop_pending=drop_pending):
        warn(loss)
    print_done(context, {"deleted": name}, f"Deleted the shared target {name}.")
