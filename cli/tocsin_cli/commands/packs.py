"""`tocsin packs`. A pack is saved with `tocsin apply FILE --pack NAME`."""

import time
from pathlib import Path
from typing import Annotated

import typer

from tocsin.model.json import Json
from tocsin.model.packs import PackVersion, PackView, RolloutItem, RolloutSummary
from tocsin_cli.commands.as_code import parse_assignments
from tocsin_cli.connect import connect
from tocsin_cli.dropping import dropped_by
from tocsin_cli.exits import CommandError, Exit
from tocsin_cli.files.sources import parse_document
from tocsin_cli.options import DropPending, DryRun, options_of, wants_json
from tocsin_cli.output import counted, print_done, print_json, print_list, print_yaml, progress
from tocsin_cli.terminal import say, tell, warn

Version = Annotated[int | None, typer.Option(min=1, help="Default: the newest.")]
Timeout = Annotated[
    int, typer.Option(min=1, metavar="SECONDS", help="Stop waiting then, and exit with 7.")
]

packs = typer.Typer()


@packs.command("list")
def list_(context: typer.Context) -> None:
    """List the packs."""

    def row(pack: PackView) -> list[Json]:
        return [
            pack.name,
            pack.version,
            pack.default_version,
            sum(v.tenants for v in pack.versions),
        ]

    headings = ["Pack", "Newest", "For new tenants", "Tenants"]
    print_list(context, connect(context).packs.all(), headings, row, empty="No packs.")


@packs.command()
def show(context: typer.Context, name: str) -> None:
    """Show how many tenants have each version, and their troubles since they got it."""

    def row(one: PackVersion) -> list[Json]:
        return [one.version, one.created_at, one.tenants, one.errors, one.dead, one.failed]

    headings = ["Version", "Saved", "Tenants", "Errors", "Dead", "Failed"]
    print_list(context, connect(context).packs.get(name).versions, headings, row, empty="")


@packs.command()
def check(
    context: typer.Context,
    name: str,
    version: Version = None,
    allow: Annotated[int, typer.Option(min=0, help="How many troubles still pass.")] = 0,
) -> None:
    """Judge a canary: exit with 1 if a version has errors, or dead or failed firings."""
    pack = connect(context).packs.get(name)
    number = version or pack.version
    found = next((one for one in pack.versions if one.version == number and one.tenants), None)
    if found is None:
        raise CommandError(f"No tenant has version {number} of {name}.", code=Exit.NOT_FOUND)
    troubles = f"{counted(found.errors, 'error')}, {found.dead:,} dead, {found.failed:,} failed"
    print_done(
        context, found, f"Version {number}, in {counted(found.tenants, 'tenant')}: {troubles}."
    )
    if found.errors + found.dead + found.failed > allow:
        raise typer.Exit(Exit.FAILED)


@packs.command()
def export(context: typer.Context, name: str, version: Version = None) -> None:
    """Print a version's definitions. It never holds a secret."""
    api = connect(context).packs
    pack = api.definitions(name, version or api.get(name).version)
    (print_json if wants_json(context) else print_yaml)(pack)


@packs.command()
def tenants(
    context: typer.Context,
    name: str,
    version: Annotated[int | None, typer.Option(min=1, help="Only those that have it.")] = None,
) -> None:
    """List the tenants that have a pack."""
    found, empty = connect(context).packs.tenants(name, version), "No tenant has it."
    print_list(context, found, ["Tenant", "Version"], lambda one: [one.tenant, one.version], empty)


@packs.command()
def install(
    context: typer.Context,
    name: str,
    customer: Annotated[str, typer.Argument(metavar="TENANT")],
    assignments: Annotated[
        list[str] | None,
        typer.Option("--var", metavar="NAME=VALUE", help="The tenant's value. May be repeated."),
    ] = None,
    file: Annotated[
        Path | None, typer.Option("--vars", help="The same as YAML or JSON; - is standard input.")
    ] = None,
    version: Annotated[
        int | None, typer.Option(min=1, help="Default: the tenant's, or that for new tenants.")
    ] = None,
    dry_run: DryRun = False,
    drop_pending: DropPending = False,
) -> None:
    """Install a pack in a tenant, or change the tenant's variables or version."""
    from_file = parse_document(str(file)) if file else {}
    if not isinstance(from_file, dict):
        raise CommandError("--vars: must map each variable's name to its value")
    variables = from_file | parse_assignments(assignments or [])
    done = connect(context).packs.install(
        name, customer, variables, version=version, dry_run=dry_run, drop_pending=drop_pending
    )
    verb = "Would install" if dry_run else "Installed"
    lines = [f"{verb} version {done.version} of {name} in {customer}."]
    for kind, made in (("Webhook", done.webhooks), ("Target", done.targets)):
        for one in made:
            lines.append(f"{kind} {one.name}: {one.url}" if one.url else f"{kind} {one.name}")
            lines.append(f"  Secret (shown this once): {one.secret}")
    print_done(context, done, *lines)
    for warning in (*done.effects, *done.warnings):
        warn(warning)


@packs.command()
def remove(
    context: typer.Context,
    name: str,
    customer: Annotated[str, typer.Argument(metavar="TENANT")],
    drop_pending: DropPending = False,
) -> None:
    """Remove all that a pack has installed in a tenant."""
    api = connect(context).packs
    for loss in dropped_by(api.remove, name, customer, drop_pending=drop_pending):
        warn(loss)
    print_done(context, {"removed": name, "tenant": customer}, f"Removed {name} from {customer}.")


@packs.command()
def rollout(
    context: typer.Context,
    name: str,
    version: Version = None,
    to: Annotated[
        list[str] | None,
        typer.Option(metavar="TENANTS", help="Only these, with commas. May be repeated."),
    ] = None,
    percent: Annotated[float | None, typer.Option(help="Only this share of them.")] = None,
    dry_run: DryRun = False,
    drop_pending: DropPending = False,
    wait: Annotated[bool, typer.Option(help="Wait until it has ended.")] = True,
    timeout: Timeout = 3_600,
) -> None:
    """Bring the tenants that have a pack to a version. Exits with 1 if any of them fails."""
    if options_of(context).is_tenant_typed:
        raise CommandError("--tenant does not narrow a roll-out. Give --to TENANT.")
    listed = " ".join(to).replace(",", " ").split() if to else None
    begun = connect(context).packs.roll_out(
        name,
        version=version,
        tenants=listed,
        percent=percent,
        dry_run=dry_run,
        drop_pending=drop_pending,
    )
    if wait:
        _follow(context, name, begun, timeout)
    else:
        print_done(
            context, begun, f"Began roll-out {begun.id}, to {counted(begun.total, 'tenant')}."
        )


@packs.command()
def follow(context: typer.Context, name: str, timeout: Timeout = 3_600) -> None:
    """Wait for a pack's latest roll-out, and report it as `rollout` does."""
    latest = next(iter(connect(context).packs.rollouts(name)), None)
    if latest is None:
        raise CommandError(f"The pack {name} has had no roll-out lately.", code=Exit.NOT_FOUND)
    _follow(context, name, latest, timeout)


@packs.command()
def delete(context: typer.Context, name: str) -> None:
    """Delete a pack that no tenant has."""
    connect(context).packs.delete(name)
    print_done(context, {"deleted": name}, f"Deleted pack {name}.")


def _follow(context: typer.Context, name: str, begun: RolloutSummary, timeout: int) -> None:
    api, give_up_at, shown = connect(context, patient=True).packs, time.monotonic() + timeout, 0
    with progress("Checking" if begun.dry_run else "Rolling out", begun.total) as advance:

        def on_progress(now: RolloutSummary) -> None:
            nonlocal shown
            advance(now.done - shown)
            shown = now.done
            if now.status == "running" and time.monotonic() > give_up_at:
                message = f"It goes on, after {now.done:,} of {now.total:,}: `tocsin packs follow`."
                raise CommandError(message, code=Exit.TIMED_OUT)

        ended = api.wait(name, begun.id, on_progress)
    items = list(api.items(name, ended.id))
    if wants_json(context):
        print_json(ended.model_dump() | {"items": items})
    else:
        for item in items:
            _print_item(item)
        verb = "Would bring" if ended.dry_run else "Brought"
        count = f"{ended.total - ended.failed:,} of {counted(ended.total, 'tenant')}"
        say(f"{verb} {count} to version {ended.version} of {name}.")
    if ended.failed:
        raise typer.Exit(Exit.FAILED)


def _print_item(item: RolloutItem) -> None:
    if changes := item.changes:
        counts = ", ".join(f"{count:,} {what}" for what, count in changes)
        say(f"{item.tenant}: firings on its own log: {counts}")
    if item.error:
        tell(f"{item.tenant}: {item.error}", "red")
    for effect in () if item.error else item.effects:
        say(f"{item.tenant}: {effect}")
