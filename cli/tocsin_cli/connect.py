"""The client that a command's options and environment describe."""

import os

import typer

from tocsin.client import Client
from tocsin_cli.exits import CommandError, Exit
from tocsin_cli.options import options_of

# Someone is waiting, and a wrong URL should not keep them long.
RETRY_SECONDS = 3.0
# Long work outlasts a restart, or a backlog that has to drain.
PATIENT_RETRY_SECONDS = 60.0


def connect(context: typer.Context, *, patient: bool = False) -> Client:
    """It is closed when the command ends."""
    token = os.environ.get("TOCSIN_TOKEN", "").strip()
    if not token:
        message = (
            "Set TOCSIN_TOKEN to an API key, an OIDC token or the key that `tocsin dev` prints."
        )
        raise CommandError(message, code=Exit.DENIED)
    options = options_of(context)
    seconds = PATIENT_RETRY_SECONDS if patient else RETRY_SECONDS
    return context.with_resource(Client(options.url, token, options.tenant, retry_seconds=seconds))
