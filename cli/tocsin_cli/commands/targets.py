"""`tocsin targets`. Their settings are made and edited with `tocsin apply`."""

from typing import Annotated

import typer

from tocsin.client.definitions import Targets
from tocsin.model.json import Json
from tocsin.model.target import TargetView
from tocsin_cli.connect import connect
from tocsin_cli.dropping import dropped_by
from tocsin_cli.exits import CommandError, Exit
from tocsin_cli.files.sources import object_option
from tocsin_cli.options import DropPending
from tocsin_cli.output import (
    print_definition,
    print_done,
    print_list,
)
from tocsin_cli.secrets import OwnSecret, print_secret, read_secret
from tocsin_cli.terminal import warn

Grace = Annotated[
    int | None,
    typer.Option(
        "--grace-seconds", min=0, help="How long the old secret signs too. Default: a day."
    ),
]
targets = typer.Typer()


@targets.command("list")
def list_(context: typer.Context) -> None:
    """List the targets that have settings or that a trigger names."""
    found = connect(context).targets.all()
    headings = ["Name", "Type", "State", "Queued", "Running", "Limit", "Triggers"]
    print_list(context, found, headings, _row, empty="No targets.")


@targets.command()
def show(context: typer.Context, name: str) -> None:
    """Show a target, and each way to start it."""
    target = connect(context).targets.get(name)
    print_definition(context, target)


@targets.command("test")
def try_input(
    context: typer.Context,
    name: str,
    data: Annotated[
        str, typer.Option("--data", "-d", metavar="JSON", help="The input, or @FILE.")
    ] = "{}",
    key: Annotated[str | None, typer.Option(help="The firing's key.")] = None,
) -> None:
    """Show the request that an http target would be sent. Nothing is sent."""
    result = connect(context).targets.test(name, object_option("--data", data), key=key)
    if result.request is None:
        raise CommandError(f"There is no request: {result.problem}", code=Exit.FAILED)
    print_definition(context, result.request)


@targets.command()
def hold(context: typer.Context, name: str) -> None:
    """Hold a target's queue: firings are still made, and none starts."""
    target = _known(context, name).hold(name)
    print_done(context, target, f"Holding target {name}, with {target.queued:,} queued.")


@targets.command()
def release(context: typer.Context, name: str) -> None:
    """Let a held target's firings start."""
    target = _known(context, name).release(name)
    print_done(context, target, f"Released target {name}, with {target.queued:,} queued.")


@targets.command()
def rotate(
    context: typer.Context, name: str, own_secret: OwnSecret = False, grace_seconds: Grace = None
) -> None:
    """Change the secret that signs an http target's calls."""
    secret = read_secret() if own_secret else None
    target = connect(context).targets.rotate(name, secret, grace_seconds=grace_seconds)
    for warning in target.warnings:
        warn(warning)
    if own_secret:
        target.secret = None
    print_secret(context, target, f"Rotated target {name}.", target.secret)


@targets.command()
def delete(context: typer.Context, name: str, drop_pending: DropPending = False) -> None:
    """Delete a target's settings. The workflow or function itself stays."""
    for loss in dropped_by(connect(context).targets.delete, name, drop_pending=drop_pending):
        warn(loss)
    print_done(context, {"deleted": name}, f"Deleted the settings of target {name}.")


def _known(context: typer.Context, name: str) -> Targets:
    """A change would make a mistyped name a new target, and leave the real one running."""
    api = connect(context).targets
    api.get(name)
    return api


def _row(target: TargetView) -> list[Json]:
    return [
        target.name,
        target.type,
        "held" if target.is_paused else ("on" if target.is_active else "off"),
        target.queued,
        target.running,
        target.max_concurrency,
        [way.trigger for way in target.ways if way.trigger],
    ]
