"""`tocsin targets`. Their settings are made and edited with `tocsin apply`."""

import typer

from tocsin.model.json import Json
from tocsin.model.target import TargetView
from tocsin_cli.as_code.kinds import concise
from tocsin_cli.connect import connect
from tocsin_cli.options import wants_json
from tocsin_cli.output import print_done, print_json, print_table, print_yaml

targets = typer.Typer()


@targets.command("list")
def list_(context: typer.Context) -> None:
    """List the targets that have settings or that a trigger names."""
    found = connect(context).targets.all()
    if wants_json(context):
        print_json(found)
        return
    headings = ["Name", "Type", "State", "Queued", "Running", "Limit", "Triggers"]
    print_table(headings, map(_row, found), empty="No targets.")


@targets.command()
def show(context: typer.Context, name: str) -> None:
    """Show a target, and each way to start it."""
    target = connect(context).targets.get(name)
    if wants_json(context):
        print_json(target)
    else:
        print_yaml(concise(target))


@targets.command()
def delete(context: typer.Context, name: str) -> None:
    """Delete a target's settings. The workflow or function itself stays."""
    connect(context).targets.delete(name)
    print_done(context, {"deleted": name}, f"Deleted the settings of target {name}.")


def _row(target: TargetView) -> list[Json]:
    return [
        target.name,
        target.type,
        "on" if target.is_active else "off",
        target.queued,
        target.running,
        target.max_concurrency,
        [way.trigger for way in target.ways if way.trigger],
    ]
