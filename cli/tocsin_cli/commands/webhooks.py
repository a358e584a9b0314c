"""`tocsin webhooks`."""

import sys
from typing import Annotated

import typer

from tocsin.model.webhook import ProviderName, WebhookAndSecret, WebhookView
from tocsin_cli.as_code.kinds import concise
from tocsin_cli.connect import connect
from tocsin_cli.exits import CommandError
from tocsin_cli.files.sources import read_text
from tocsin_cli.options import wants_json
from tocsin_cli.output import counted, print_done, print_json, print_table, print_yaml
from tocsin_cli.terminal import say

webhooks = typer.Typer()

# A secret in an argument would stay in the shell's history, and show in the list of processes.
OwnSecret = Annotated[
    bool, typer.Option("--secret-stdin", help="Read the sender's own secret from standard input.")
]


@webhooks.command("list")
def list_(context: typer.Context) -> None:
    """List the endpoints."""
    found = connect(context).webhooks.all()
    if wants_json(context):
        print_json(found)
        return
    headings = ["Name", "Provider", "URL", "Last delivery", "Last rejection"]
    print_table(headings, map(_row, found), empty="No webhooks.")


@webhooks.command()
def show(context: typer.Context, name: str) -> None:
    """Show an endpoint, and why it last rejected a delivery."""
    webhook = connect(context).webhooks.get(name)
    if wants_json(context):
        print_json(webhook)
    else:
        print_yaml(concise(webhook))


@webhooks.command()
def create(
    context: typer.Context,
    name: str,
    provider: Annotated[ProviderName, typer.Option(help="Who sends to it.")] = "custom",
    description: Annotated[str | None, typer.Option(help="What it is for.")] = None,
    event_path: Annotated[
        str | None, typer.Option(help="Where a custom body holds its event name.")
    ] = None,
    keep_payloads: Annotated[bool, typer.Option(help="Keep deliveries in the log.")] = True,
    own_secret: OwnSecret = False,
) -> None:
    """Create an endpoint, and print its URL and, this once, its secret."""
    fields = {
        "name": name,
        "provider": provider,
        "description": description,
        "event_path": event_path,
        "keep_payloads": keep_payloads,
        "secret": _read_secret() if own_secret else None,
    }
    _reveal(context, connect(context).webhooks.create(fields), own_secret)


@webhooks.command()
def rotate(context: typer.Context, name: str, own_secret: OwnSecret = False) -> None:
    """Change an endpoint's secret. The old one stops at once."""
    secret = _read_secret() if own_secret else None
    _reveal(context, connect(context).webhooks.rotate(name, secret), own_secret)


@webhooks.command()
def delete(context: typer.Context, name: str) -> None:
    """Delete an endpoint. The triggers that listen to it are turned off."""
    connect(context).webhooks.delete(name)
    print_done(context, {"deleted": name}, f"Deleted webhook {name}.")


@webhooks.command()
def reencrypt(context: typer.Context) -> None:
    """Encrypt the tenant's secrets with the newest encryption key."""
    result = connect(context).webhooks.reencrypt()
    print_done(context, result, f"Encrypted {counted(result.reencrypted, 'secret')} again.")


def _read_secret() -> str:
    secret: str = (
        typer.prompt("Secret", hide_input=True, err=True) if sys.stdin.isatty() else read_text("-")
    )
    if not secret.strip():
        raise CommandError("--secret-stdin: standard input is empty")
    return secret


def _reveal(context: typer.Context, created: WebhookAndSecret, own_secret: bool) -> None:
    if wants_json(context):
        print_json(created.model_dump(exclude={"secret"} if own_secret else None))
        return
    say(f"URL: {created.webhook.url}")
    if not own_secret:
        say(f"Secret (shown this once): {created.secret}")


def _row(webhook: WebhookView) -> list[str | None]:
    rejection = webhook.last_rejection
    refused = f"{rejection.at}: {rejection.reason}" if rejection else None
    return [webhook.name, webhook.provider, webhook.url, webhook.last_delivery_at, refused]
