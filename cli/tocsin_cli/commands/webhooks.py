"""`tocsin webhooks`."""

from typing import Annotated

import typer

from tocsin.model.webhook import ProviderName, WebhookAndSecret, WebhookView
from tocsin_cli.connect import connect
from tocsin_cli.dropping import dropped_by
from tocsin_cli.files.sources import object_option
from tocsin_cli.options import DropPending, wants_json
from tocsin_cli.output import (
    print_definition,
    print_done,
    print_json,
    print_list,
)
from tocsin_cli.secrets import Grace, OwnSecret, print_reencrypted, read_secret
from tocsin_cli.terminal import say, warn

webhooks = typer.Typer()


@webhooks.command("list")
def list_(context: typer.Context) -> None:
    """List the endpoints."""
    found = connect(context).webhooks.all()
    headings = ["Name", "Provider", "URL", "Last delivery", "Last rejection"]
    print_list(context, found, headings, _row, empty="No webhooks.")


@webhooks.command()
def show(context: typer.Context, name: str) -> None:
    """Show an endpoint, and why it last rejected a delivery."""
    webhook = connect(context).webhooks.get(name)
    print_definition(context, webhook)


@webhooks.command()
def create(
    context: typer.Context,
    name: str,
    provider: Annotated[ProviderName, typer.Option(help="Who sends to it.")] = "custom",
    description: Annotated[str | None, typer.Option(help="What it is for.")] = None,
    event_path: Annotated[
        str | None, typer.Option(help="Where the body holds the event's name.")
    ] = None,
    event_header: Annotated[str | None, typer.Option(help="Or the header that does.")] = None,
    id_path: Annotated[str | None, typer.Option(help="Where the body holds its id.")] = None,
    id_header: Annotated[str | None, typer.Option(help="Or the header that does.")] = None,
    split: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="Make an event of each item of this list, or `true`."),
    ] = None,
    verify: Annotated[
        str | None,
        typer.Option(metavar="JSON", help="How an hmac or token sender proves itself, or @FILE."),
    ] = None,
    keep_headers: Annotated[
        list[str] | None,
        typer.Option("--keep-header", help="A header to keep on the event. May be repeated."),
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
        "event_header": event_header,
        "id_path": id_path,
        "id_header": id_header,
        "split": split,
        "verify": None if verify is None else object_option("--verify", verify),
        "keep_headers": keep_headers or None,
        "keep_payloads": keep_payloads,
        "secret": read_secret() if own_secret else None,
    }
    given = {field: value for field, value in fields.items() if value is not None}
    _reveal(context, connect(context).webhooks.create(given), own_secret)


@webhooks.command()
def rotate(
    context: typer.Context, name: str, own_secret: OwnSecret = False, grace_seconds: Grace = None
) -> None:
    """Change an endpoint's secret."""
    secret = read_secret() if own_secret else None
    rotated = connect(context).webhooks.rotate(name, secret, grace_seconds=grace_seconds)
    _reveal(context, rotated, own_secret)


@webhooks.command()
def delete(context: typer.Context, name: str, drop_pending: DropPending = False) -> None:
    """Delete an endpoint. The triggers that listen to it are turned off."""
    for loss in dropped_by(connect(context).webhooks.delete, name, drop_pending=drop_pending):
        warn(loss)
    print_done(context, {"deleted": name}, f"Deleted webhook {name}.")


@webhooks.command()
def reencrypt(context: typer.Context) -> None:
    """Encrypt the tenant's secrets with the newest encryption key."""
    print_reencrypted(context, connect(context).webhooks.reencrypt())


def _reveal(context: typer.Context, created: WebhookAndSecret, own_secret: bool) -> None:
    for warning in created.warnings:
        warn(warning)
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
