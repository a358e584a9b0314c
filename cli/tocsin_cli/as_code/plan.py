"""Working out what `apply` would change, and checking all of it while nothing is changed yet."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from tocsin.client import Client
from tocsin.model.errors import (
    ConflictError,
    ForbiddenError,
    InvalidError,
    NotFoundError,
    PendingWorkError,
    TooLargeError,
)
from tocsin.model.json import JsonObject
from tocsin_cli.as_code import handovers
from tocsin_cli.as_code.change import Change, of_kind
from tocsin_cli.as_code.kinds import KINDS, TARGETS, TRIGGERS, WEBHOOKS, Kind, Saved
from tocsin_cli.as_code.manifest import Item, Manifest
from tocsin_cli.as_code.references import missing_webhooks, webhooks_of
from tocsin_cli.as_code.variables import Variables
from tocsin_cli.dropping import dropped_by
from tocsin_cli.exits import CommandError, Exit


@dataclass(frozen=True)
class Plan:
    changes: list[Change]
    unchanged: int
    warnings: list[str]
    """About the file. Each change has its own too."""


def make_plan(
    client: Client, manifest: Manifest, variables: Variables, *, prune: bool, drop_pending: bool
) -> Plan:
    """Raises `CommandError` with every mistake: the file's own, and those that the API finds."""
    is_operator = client.whoami().is_operator
    views = {kind: kind.api(client).all() for kind in KINDS}
    saved = {kind: kind.by_name(views[kind]) for kind in KINDS}
    held = {trigger.name: trigger.exclusive for trigger in views[TRIGGERS]}
    wanted = [
        _wanted(kind, name, item, saved[kind].get(name), is_operator)
        for kind, items in manifest.lists.items()
        for name, item in items.items()
    ]
    changes = [change for change in wanted if change.is_real or change.secrets]
    own = {kind: kind.by_name(v for v in views[kind] if not v.managed_by) for kind in KINDS}
    deletions = list(_deletions(manifest, own)) if prune else []
    if not is_operator:
        _refuse_operators_targets(deletions)
    everything = changes + deletions
    for change in everything:
        _read_again(client, change)
        change.drops_pending = drop_pending and change.action in change.kind.can_drop_pending
    losses: list[str] = []
    mistakes = [
        *manifest.mistakes,
        *_fill_secrets(changes, variables),
        *missing_webhooks(manifest, saved, wanted, deletions),
        *_ask_the_api(client, everything, losses),
        *handovers.clashes(held, of_kind(TRIGGERS, everything)),
    ]
    if mistakes or losses:
        code = Exit.INVALID if mistakes else Exit.CONFLICT
        raise CommandError(*manifest.in_file_order(mistakes + losses), code=code)
    # The API's answer is what would be stored, and may turn out to be what is there already.
    changes = [change for change in changes if change.is_real]
    ordered = handovers.in_order(held, changes + deletions)
    warnings = [*manifest.warnings, *handovers.check_size(of_kind(TRIGGERS, ordered))]
    return Plan(ordered, len(wanted) - len(changes), warnings)


def _wanted(
    kind: Kind, name: str, item: Item, before: JsonObject | None, is_operator: bool
) -> Change:
    after = item.fields
    if before and "arn" in before and not is_operator:
        after = {"arn": before["arn"]} | after
    change = Change(
        kind, name, item.place, before, after, written=after, secrets=dict(item.secrets)
    )
    # A saved secret cannot be read, so to send it every time would be a change every time.
    if not change.needs_secret:
        change.secrets.pop("secret", None)
    return change


def _read_again(client: Client, change: Change) -> None:
    """A list has no ETags, and the one that is sent must be that of the `before` that is shown."""
    if change.before is not None:
        with suppress(NotFoundError):
            current = change.kind.api(client).get_tagged(change.name)
            change.before, change.etag = change.kind.fields_of(current.view), current.etag
            change.updated_at = getattr(current.view, "updated_at", None)


def _deletions(manifest: Manifest, saved: Saved) -> Iterator[Change]:
    for kind in reversed(manifest.lists):
        for name, fields in saved[kind].items():
            if not manifest.has(kind, name):
                yield Change(kind, name, f"{kind.noun} {name}", fields, None)


def _refuse_operators_targets(deletions: list[Change]) -> None:
    cause = "only the operator may prune a callback or a bound target; add it to the file"
    if refusals := [
        f"{change.place}: {cause}"
        for change in of_kind(TARGETS, deletions)
        if change.before and ("arn" in change.before or change.before.get("type") == "callback")
    ]:
        raise CommandError(*refusals, code=Exit.DENIED)


def _fill_secrets(changes: list[Change], variables: Variables) -> Iterator[str]:
    for change in changes:
        for field in list(change.secrets):
            change.secrets[field], unfilled = variables.fill_secret(change.secrets[field])
            if unfilled:
                del change.secrets[field]
            for name in unfilled:
                cause = f"the variable {name} is not set, by --var or in the environment"
                yield f"{change.place}: {field}: {cause}"


def _ask_the_api(client: Client, changes: list[Change], losses: list[str]) -> Iterator[str]:
    """Each change gets what the API would store, and its warnings. Adds to `losses`."""
    coming = {
        change.name: change.after.get("provider", "custom")
        for change in of_kind(WEBHOOKS, changes)
        if change.after and change.needs_secret
    }
    for change in changes:
        try:
            _dry_run(client, change, coming)
        except InvalidError as error:
            yield from (f"{change.place}: {field}: {text}" for field, text in error.problems)
        except PendingWorkError as error:
            losses += [
                f"{change.place}: {loss}; --drop-pending goes ahead" for loss in error.pending
            ]
        except (TooLargeError, ConflictError) as error:
            yield f"{change.place}: {error}"
        except ForbiddenError as error:
            raise CommandError(f"{change.place}: {error}", code=Exit.DENIED) from error


def _dry_run(client: Client, change: Change, coming_providers: dict[str, str]) -> None:
    if change.after is None:
        if change.kind is TRIGGERS:
            change.warnings = client.triggers.check_delete(change.name)
        elif change.kind is TARGETS:
            check = client.targets.check_delete
            change.warnings = dropped_by(check, change.name, drop_pending=change.drops_pending)
        return
    assumed: dict[str, str | bool | None] = {"drop_pending": change.drops_pending or None}
    if change.kind is TRIGGERS:
        used = sorted(coming_providers.keys() & webhooks_of(change.after).values())
        providers = ",".join(f"{name}:{coming_providers[name]}" for name in used)
        assumed |= {"alone": True, "providers": providers or None}
    view = change.kind.api(client).check(change.name, change.body(), **assumed)
    change.after = change.kind.fields_of(view)
    change.exclusive = getattr(view, "exclusive", [])
    change.has_unseen_change = change.kind is TARGETS and view.updated_at != change.updated_at
    not_there_yet = tuple(f"no webhook named {name}" for name in coming_providers)
    warnings: list[str] = getattr(view, "warnings", [])
    change.warnings = [text for text in warnings if not text.endswith(not_there_yet)]
