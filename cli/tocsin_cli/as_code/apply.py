"""Making a tenant match a file. The command, `tocsin validate` and the test kit all call this."""

import os
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from tocsin.client import Client, NoAnswerError
from tocsin.model.errors import StaleError, TocsinError
from tocsin.model.json import Json
from tocsin_cli.as_code import handovers
from tocsin_cli.as_code.change import Change
from tocsin_cli.as_code.kinds import TARGETS, TRIGGERS, WEBHOOKS
from tocsin_cli.as_code.manifest import Manifest, parse
from tocsin_cli.as_code.plan import Plan, make_plan
from tocsin_cli.as_code.variables import Variables
from tocsin_cli.exits import CommandError, exit_for
from tocsin_cli.files.sources import origin_of, parse_document

UNCHANGED = "Nothing was changed."


class Document(NamedTuple):
    """A file that has been read. Standard input can be read only once."""

    content: Json
    origin: str


Definitions = str | os.PathLike[str] | Mapping[str, Json] | Document
"""The path of a YAML or JSON file, or the same lists as a dictionary."""


class ApplyError(CommandError):
    """Its lines are `tocsin apply`'s messages, and `mistakes` those that are about the file."""

    mistakes: tuple[str, ...] = ()


def apply(
    client: Client,
    definitions: Definitions,
    *,
    prune: bool = False,
    drop_pending: bool = False,
    variables: Mapping[str, str] | None = None,
    environment: Mapping[str, str] = os.environ,
) -> Plan:
    """Check everything, and only then change anything. One `ApplyError` names every mistake."""
    given = Variables(variables or {}, environment)
    plan = prepare(client, definitions, given, prune=prune, drop_pending=drop_pending)
    for _ in carry_out(client, plan):
        pass
    return plan


def prepare(
    client: Client,
    definitions: Definitions,
    variables: Variables,
    *,
    prune: bool,
    drop_pending: bool,
) -> Plan:
    """The checking half, which changes nothing."""
    warnings: list[str] = []
    try:
        manifest = parse(*read_document(definitions), variables)
        warnings = [f"Warning: {warning}" for warning in manifest.warnings]
        return _plan(client, manifest, variables, prune, drop_pending)
    except CommandError as error:
        refusal = ApplyError(*error.lines, *warnings, UNCHANGED, code=error.code)
        refusal.mistakes = error.lines
        raise refusal from None


def carry_out(client: Client, plan: Plan) -> Iterator[Change]:
    """Yields each change once it is made."""
    for step in handovers.in_steps(plan.changes):
        try:
            if len(step) == 1:
                _make(client, *step)
            else:
                _make_together(client, step)
        except TocsinError as error:
            raise _stopped(plan, step, error) from error
        yield from step


def read_document(definitions: Definitions) -> Document:
    if isinstance(definitions, Document):
        return definitions
    if isinstance(definitions, Mapping):
        return Document(dict(definitions), "definitions")
    file = os.fspath(definitions)
    return Document(parse_document(file), origin_of(file))


def _plan(
    client: Client, manifest: Manifest, variables: Variables, prune: bool, drop_pending: bool
) -> Plan:
    try:
        return make_plan(client, manifest, variables, prune=prune, drop_pending=drop_pending)
    except TocsinError as error:
        if not manifest.mistakes:
            raise
        unchecked = f"The rest could not be checked: {error}"
        raise CommandError(*manifest.mistakes, unchecked) from error


def _make(client: Client, change: Change) -> None:
    if change.action == "delete":
        change.kind.api(client).delete(
            change.name, if_match=change.etag, drop_pending=change.drops_pending
        )
    elif change.action == "create" and change.kind is WEBHOOKS:
        created = client.webhooks.create(change.body())
        change.url, change.warnings = created.webhook.url, created.warnings
        change.new_secret = None if "secret" in change.secrets else created.secret
    else:
        _replace(client, change)


def _replace(client: Client, change: Change) -> None:
    api, is_new = change.kind.api(client), change.before is None
    try:
        view = api.replace(
            change.name,
            change.body(),
            if_match=change.etag,
            only_new=is_new,
            drop_pending=change.drops_pending,
        )
        change.warnings = getattr(view, "warnings", [])
    except StaleError:
        # A second try after a lost answer meets the first one's own change.
        view = api.get(change.name)
        if change.kind.fields_of(view) != change.after or (change.has_unseen_change and not is_new):
            raise
    if change.kind is TARGETS and "secret" not in change.secrets:
        change.new_secret = getattr(view, "secret", None)
        if change.needs_secret and "url" in change.body() and not change.new_secret:
            change.warnings.append("its secret was not received; `tocsin targets rotate` makes one")


def _make_together(client: Client, step: list[Change]) -> None:
    try:
        answer = client.triggers.change_together(
            {change.name: None if change.after is None else change.body() for change in step},
            if_match={change.name: change.etag for change in step},
            drop_pending=any(change.drops_pending for change in step),
        )
    except StaleError:
        # The first try may have made them all, and only its answer been lost.
        saved = TRIGGERS.saved(client)
        if any(saved.get(change.name) != change.after for change in step):
            raise
        return
    by_name = {change.name: change for change in step}
    for view in answer.items:
        by_name[view.name].warnings = view.warnings


def _stopped(plan: Plan, step: list[Change], error: TocsinError) -> ApplyError:
    change, done = step[0], plan.changes.index(step[0])
    place = f"{change.place}, or a trigger that changes with it" if step[1:] else change.place
    is_stale = isinstance(error, StaleError)
    cause = "someone changed it meanwhile; --dry-run shows the difference" if is_stale else error
    lines = [
        f"{place}: {cause}",
        f"Stopped after {done:,} of {len(plan.changes):,} changes. Apply again to make the rest.",
    ]
    if isinstance(error, NoAnswerError) and change.kind is WEBHOOKS and change.action == "create":
        lines.append(f"If {change.name} was created, `tocsin webhooks rotate` gives it a secret.")
    return ApplyError(*lines, code=exit_for(error))
