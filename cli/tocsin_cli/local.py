"""The commands that run Tocsin on this machine. They import late, so that `--help` is quick."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tocsin_cli.exits import CommandError, Exit

if TYPE_CHECKING:
    from tocsin_infra.local.backing import Options

Workflows = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR",
        help="A folder of NAME.asl.json workflows and NAME.py functions, in place of the examples.",
    ),
]
RedisUrl = Annotated[
    str | None,
    typer.Option(metavar="URL", help="Use this Redis (7+, standalone or cluster) and start none."),
]
AwsEndpoint = Annotated[
    str | None,
    typer.Option(
        metavar="URL", help="Send Step Functions and Lambda calls here, and start no emulator."
    ),
]


def dev(
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The port on 127.0.0.1; 0 picks a free one.")
    ] = 8080,
    data: Annotated[
        Path, typer.Option(metavar="DIR", help="Where the store and the generated keys are kept.")
    ] = Path(".tocsin"),
    workflows: Workflows = None,
    redis_url: RedisUrl = None,
    aws_endpoint: AwsEndpoint = None,
) -> None:
    """Run the whole system on this machine, with no Docker and no AWS."""
    from tocsin_infra.local.dev import run
    from tocsin_infra.local.errors import StartupError

    try:
        run(port, data, _options(workflows, redis_url, aws_endpoint))
    except StartupError as error:
        raise CommandError(*str(error).splitlines()) from error


def invoke(
    function: Annotated[
        str,
        typer.Argument(help="admin, emit, webhook, dispatcher, deadman, outcome or console."),
    ],
    file: Annotated[Path, typer.Argument(help="A Lambda event, such as those in events/.")],
    workflows: Workflows = None,
    redis_url: RedisUrl = None,
    aws_endpoint: AwsEndpoint = None,
) -> None:
    """Run one function on one Lambda event, and print its result."""
    from tocsin_infra.local.errors import StartupError
    from tocsin_infra.local.invoke import run
    from tocsin_infra.local.workers import FunctionError

    try:
        result = run(function, file, _options(workflows, redis_url, aws_endpoint))
    except StartupError as error:
        raise CommandError(*str(error).splitlines()) from error
    except FunctionError as error:
        lines = f"The {function} function failed: {error}".splitlines()
        raise CommandError(*lines, code=Exit.FAILED) from error
    typer.echo(json.dumps(result, indent=2))


def _options(workflows: Path | None, redis_url: str | None, aws_endpoint: str | None) -> "Options":
    from tocsin_infra.local.backing import EXAMPLES, Options

    return Options(workflows.expanduser() if workflows else EXAMPLES, redis_url, aws_endpoint)
