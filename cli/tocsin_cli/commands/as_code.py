"""`tocsin apply` and `tocsin export`."""

import os
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from tocsin.client import Client, NoAnswerError
from tocsin.model.errors import TocsinError
from tocsin.model.json import JsonObject
from tocsin_cli.as_code.change import Change
from tocsin_cli.as_code.kinds import KINDS, WEBHOOKS
from tocsin_cli.as_code.manifest import parse
from tocsin_cli.as_code.plan import Plan, make_plan
from tocsin_cli.connect import connect
from tocsin_cli.exits import CommandError, exit_for
from tocsin_cli.files.sources import origin_of, read_document
from tocsin_cli.files.writers import to_json, to_yaml
from tocsin_cli.options import wants_json
from tocsin_cli.output import print_json
from tocsin_cli.terminal import say, tell, warn

_DIFF_COLORS = {"+": "green", "-": "red"}


def apply(
    context: typer.Context,
    file: Annotated[str, typer.Argument(help="YAML or JSON; - is standard input.")],
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check, show the differences, and change nothing.")
    ] = False,
    prune: Annotated[
        bool, typer.Option("--prune", help="Delete what the file's lists do not name.")
    ] = False,
) -> None:
    """Make the tenant match a file with the lists triggers, targets, webhooks and event_types.

    Everything is checked before anything is changed. A field that the file leaves out goes back
    to its default.
    """
    manifest = parse(read_document(file), origin_of(file))
    client = connect(context)
    plan = make_plan(client, manifest, prune, os.environ)
    results: list[JsonObject] = []
    try:
        for change in plan.changes:
            results.append(_describe(change) if dry_run else _carry_out(client, change))
            if not wants_json(context):
                _print_change(change, results[-1], dry_run)
    except TocsinError as error:
        raise _stopped(plan, len(results), error) from error
    finally:
        # Even after a failure: a secret that was made cannot be asked for again.
        if wants_json(context):
            print_json({"dry_run": dry_run, "changes": results, "unchanged": plan.unchanged})
    if not wants_json(context):
        say(_summary(plan, dry_run))


def export(
    context: typer.Context,
    file: Annotated[
        Path | None, typer.Argument(dir_okay=False, help="Default: standard output.")
    ] = None,
) -> None:
    """Write the tenant's definitions as a file for apply. It never holds a secret.

    It is YAML, or JSON with --json or a name that ends in .json.
    """
    client = connect(context)
    document = {kind.section: list(kind.saved(client).values()) for kind in KINDS}
    as_json = wants_json(context) or (file is not None and file.suffix.lower() == ".json")
    content = (to_json(document) + "\n" if as_json else to_yaml(document)).encode()
    if file is None or str(file) == "-":
        typer.echo(content, nl=False)
        return
    try:
        file.write_bytes(content)
    except OSError as error:
        raise CommandError(f"{file}: {error.strerror}") from error
    tell(f"Wrote {file}.")


def _describe(change: Change) -> JsonObject:
    return {
        "action": change.action,
        "list": change.kind.section,
        "name": change.name,
        "before": change.before,
        "after": change.after,
        "warnings": change.warnings,
    }


def _carry_out(client: Client, change: Change) -> JsonObject:
    api, result = change.kind.api(client), _describe(change)
    if change.action == "delete":
        api.delete(change.name)
    elif change.action == "create" and change.kind is WEBHOOKS:
        created = client.webhooks.create(change.body())
        result["url"] = created.webhook.url
        if change.secret is None:
            result["secret"] = created.secret
    else:
        result["warnings"] = getattr(api.replace(change.name, change.body()), "warnings", [])
    return result


def _print_change(change: Change, result: JsonObject, dry_run: bool) -> None:
    subject = f"{change.kind.noun} {change.name}"
    if dry_run:
        say(f"Would {change.action} {subject}")
        for line in change.diff():
            say(f"  {line}", _DIFF_COLORS.get(line[0]))
    else:
        say(f"{change.action.capitalize()}d {subject}")
    if "url" in result:
        say(f"  URL: {result['url']}")
    if "secret" in result:
        say(f"  Secret (shown this once): {result['secret']}")
    for warning in result["warnings"]:
        warn(f"{subject}: {warning}")


def _summary(plan: Plan, dry_run: bool) -> str:
    if not plan.changes:
        return f"Nothing to change: {plan.unchanged:,} unchanged."
    counts = Counter(change.action for change in plan.changes)
    parts = [f"{n:,} to {verb}" if dry_run else f"{n:,} {verb}d" for verb, n in counts.items()]
    return f"{', '.join(parts)}, {plan.unchanged:,} unchanged."


def _stopped(plan: Plan, done: int, error: TocsinError) -> CommandError:
    change = plan.changes[done]
    lines = [
        f"{change.place}: {error}",
        f"Stopped after {done:,} of {len(plan.changes):,} changes. Apply again to make the rest.",
    ]
    if isinstance(error, NoAnswerError) and change.kind is WEBHOOKS and change.action == "create":
        lines.append(f"If {change.name} was created, `tocsin webhooks rotate` gives it a secret.")
    return CommandError(*lines, code=exit_for(error))
