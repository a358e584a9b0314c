"""`tocsin tenants`."""

import time
from contextlib import suppress
from typing import Annotated

import typer

from tocsin.model.errors import NotFoundError
from tocsin.model.json import Json
from tocsin.model.settings import MIB
from tocsin.model.tenants import Tenant
from tocsin_cli.connect import connect
from tocsin_cli.exits import CommandError
from tocsin_cli.options import DryRun
from tocsin_cli.output import counted, print_done, print_list, progress
from tocsin_cli.secrets import print_reencrypted
from tocsin_cli.terminal import tell

POLL_SECONDS = 0.25

tenants = typer.Typer()


@tenants.command("list")
def list_(
    context: typer.Context,
    problems: Annotated[
        bool,
        typer.Option(
            "--problems", help="Only those with dead or failed firings, errors or problems."
        ),
    ] = False,
) -> None:
    """List the tenants."""
    headings = ["Tenant", "Triggers", "Backlog", "Dead", "Failed", "Errors", "MiB", "Packs", "Note"]
    found = connect(context).tenants.all(problems=problems)
    print_list(context, found, headings, _row, empty="No tenants.")


@tenants.command()
def delete(
    context: typer.Context,
    name: str,
    confirm: Annotated[
        str | None, typer.Option(metavar="NAME", help="The name again, in place of being asked.")
    ] = None,
    wait: Annotated[bool, typer.Option(help="Wait until all of it is erased.")] = True,
) -> None:
    """Erase a tenant: its definitions, keys, events, firings and archive. There is no undo."""
    tenant = connect(context).tenants.get(name)
    if confirm is None:
        tell(f"This erases {name} for good: {counted(tenant.triggers, 'trigger')} and all history.")
        confirm = typer.prompt("Type the tenant's name again", err=True)
    if confirm.strip() != name:
        raise CommandError(f"That is not {name}. Nothing was erased.")
    tenant = connect(context).tenants.delete(name)
    if not wait:
        print_done(context, tenant, f"Erasing tenant {name}.")
        return
    api = connect(context, patient=True).tenants
    with progress("Erasing", total=None) as advance, suppress(NotFoundError):
        while api.get(name).is_erasing:
            advance(0)
            time.sleep(POLL_SECONDS)
    print_done(context, {"deleted": name}, f"Erased tenant {name}.")


@tenants.command()
def reencrypt(context: typer.Context, dry_run: DryRun = False) -> None:
    """Put every tenant's secrets under the newest encryption key.

    It lists those that still need another key, and exits with 1 if there are any.
    """
    print_reencrypted(context, connect(context).tenants.reencrypt(dry_run=dry_run))


def _row(tenant: Tenant) -> list[Json]:
    counts = [tenant.triggers, tenant.backlog, tenant.dead, tenant.failed, tenant.errors]
    packs = [f"{name} {version}" for name, version in tenant.packs.items()]
    note = "being erased" if tenant.is_erasing else " ".join(tenant.problems)
    return [tenant.id, *counts, f"{tenant.bytes_used / MIB:,.1f}", packs, note]
