"""Saving and binding a target's settings, and replacing its secret."""

from collections.abc import Sequence
from secrets import token_hex
from typing import NamedTuple

from msgspec import UNSET
from msgspec.structs import replace

from tocsin.engine.own_events import DEFINITION_SOURCE, own_event
from tocsin.model import names
from tocsin.model.access import Caller
from tocsin.model.errors import ConflictError, ForbiddenError, InvalidError, NotFoundError
from tocsin.model.json import JsonObject, canonical
from tocsin.model.target import Target, TargetRotation
from tocsin.model.target_record import TargetRecord, TargetSecrets
from tocsin.model.target_type import TargetType
from tocsin.model.time import SECOND, Millis
from tocsin.service.admin.edits import Edit
from tocsin.service.admin.pending_work import decide_backlog, refuse_losses
from tocsin.service.admin.rotation import NewSecret, ended_grace
from tocsin.service.admin.targets import checks, secret_edits, shared
from tocsin.service.admin.targets.stranding import stranded
from tocsin.service.admin.targets.types import is_operators, triggers_by_target, type_by_triggers
from tocsin.service.context import Tocsin
from tocsin.service.definitions import sealed
from tocsin.store import definitions
from tocsin.store.definitions import TARGETS, Change
from tocsin.targets.http import signing
from tocsin.targets.registry import CONNECTORS, type_of_arn


class Saved(NamedTuple):
    record: TargetRecord
    is_new: bool = False
    new_secret: str | None = None
    warnings: Sequence[str] = ()


def save(tocsin: Tocsin, caller: Caller, name: str, edit: Edit) -> Saved:
    def plan(change: Change) -> Saved:
        before = TARGETS.get(tocsin.store, caller.tenant, name)
        # Even if nothing would change, or a right guess at its URL would be told from a wrong one.
        definitions.refuse_if_managed(TARGETS, name, before)
        sent = _kept_fields(before) | edit.sent
        if sent.get("is_paused") is None:
            sent["is_paused"] = definitions.is_held(tocsin.store, caller.tenant, name)
        spec = Edit(sent, edit.replace).apply(Target, "name", name, before)
        stated = _stated_type(spec, edit, before)
        spec.type = stated or type_by_triggers(tocsin, caller.tenant, name)
        _check_rights(caller, before, spec)
        if edit.sent.get("follow") is False and stated not in (None, "function"):
            raise InvalidError("follow", f"is for function targets, and this one is {stated}")
        spec = checks.with_defaults(spec)
        checks.check(tocsin.settings, caller.tenant, spec)
        was_active = before is None or before.spec.get("is_active", True)
        lost = _lost_if_inactive(tocsin, change, name) if was_active and not spec.is_active else []
        refuse_losses(lost, drop_pending=edit.drop_pending)
        # A limit is of no use if a trigger can send its firings to a function of the same name.
        is_stated = stated is not None or spec.max_concurrency is not None
        saved = _plan_save(tocsin, change, spec, before, is_type_stated=is_stated)
        return saved._replace(warnings=lost)

    saved = definitions.change(tocsin.store, caller.tenant, plan, dry_run=edit.dry_run)
    return saved._replace(new_secret=None) if edit.dry_run else saved


def bind(
    tocsin: Tocsin, tenant: str, name: str, arn: str | None, *, is_public: bool = False
) -> None:
    """For the deployment, which acts as the operator. `None` unbinds, and keeps other settings."""
    if tenant == names.ALL_TENANTS:
        shared.bind(tocsin, name, arn, is_public=is_public)
    elif arn or TARGETS.get(tocsin.store, names.check_name("tenant", tenant, names.TENANT), name):
        operator = Caller(name="deployment", tenant=tenant, roles=["admin"], is_operator=True)
        save(tocsin, operator, name, Edit({"arn": arn}))


def rotate(
    tocsin: Tocsin,
    tenant: str,
    name: str,
    rotation: TargetRotation,
    idempotency_key: str | None = None,
) -> Saved:
    new = NewSecret(tocsin.settings, f"{tenant} target {name}", idempotency_key, signing.new_secret)
    if rotation.secret:
        signing.check_secret(rotation.secret)

    def plan(change: Change) -> Saved:
        before = TARGETS.get(tocsin.store, tenant, name)
        if before is None:
            raise NotFoundError(f"There is no http target named {name}, and no other has a secret.")
        if not before.secrets:
            raise ConflictError(f"The target {name} has no secret: only an http target has one.")
        kept = sealed.unseal(tocsin.settings, before)
        time = _later_than(before, change)
        same = new.if_repeated(before.updated_at, change.now, kept.signing.__eq__)
        secret = rotation.secret or same or new.made_at(time)
        if same == secret or (secret == kept.signing and rotation.grace_seconds):
            return Saved(before, new_secret=secret)
        grace_until = rotation.grace_seconds and change.now + rotation.grace_seconds * SECOND
        token = sealed.seal(tocsin.settings, kept.rotated(secret, grace_until))
        record = replace(before, secrets=token, updated_at=time)
        change.put_target(name, record)
        announce(change, "definition.updated", record.spec, changed_fields=["secret"])
        return Saved(record, new_secret=secret, warnings=ended_grace(kept.grace_until(change.now)))

    return definitions.change(tocsin.store, tenant, plan)


def _lost_if_inactive(tocsin: Tocsin, change: Change, name: str) -> list[str]:
    """The firings that are already made still start."""
    if not (triggers := triggers_by_target(tocsin, change.tenant).get(name)):
        return []
    return [*decide_backlog(tocsin, change), *stranded(change, triggers, with_counts=False)]


def _kept_fields(before: TargetRecord | None) -> JsonObject:
    """In place of the stored fields, unless they are sent. `None` keeps a secret.

    The ARN is the operator's, so even a replace keeps it. A default is left to the type that the
    target has after the edit.
    """
    if before is None:
        return {}
    defaults = CONNECTORS[before.spec["type"]].own_fields.items()
    unstated = [name for name, default in defaults if before.spec.get(name) == default]
    return dict.fromkeys([*unstated, "headers", "secrets"]) | {"arn": before.arn}


def _stated_type(spec: Target, edit: Edit, before: TargetRecord | None) -> TargetType | None:
    """`None` leaves it to the triggers."""
    if edit.sent.get("type"):
        return spec.type
    if spec.arn:
        return type_of_arn(spec.arn)
    if spec.url:
        return "http"
    earlier = before.stated_type if before else None
    is_kept = is_operators(earlier) or not (edit.replace or "type" in edit.sent)
    return earlier if earlier and is_kept and not checks.needs_arn(earlier) else None


def _check_rights(caller: Caller, before: TargetRecord | None, spec: Target) -> None:
    if caller.is_operator:
        return
    if spec.arn != (before.arn if before else None):
        raise ForbiddenError("Only the operator may bind a target to an ARN, or unbind it.")
    earlier = before.stated_type if before else None
    for target_type in (earlier, spec.type):
        if spec.type != earlier and is_operators(target_type):
            raise ForbiddenError(f"Only the operator may make a {target_type} target, or end one.")


def _plan_save(
    tocsin: Tocsin,
    change: Change,
    spec: Target,
    before: TargetRecord | None,
    *,
    is_type_stated: bool,
) -> Saved:
    kept = plain = TargetSecrets()
    token = made = None
    if spec.type == "http":
        kept = sealed.unseal(tocsin.settings, before)
        earlier = Target.parse(before.spec) if before and before.secrets else None
        spec, plain = secret_edits.after_edit(spec, earlier, kept)
        token = before.secrets if before and plain == kept else None
        if not token and not kept.signing:
            made = plain.signing or signing.new_secret()
            plain = replace(plain, signing=made)
        token = token or sealed.seal(tocsin.settings, plain)
    fields = spec.model_dump(mode="json")
    changed = _changed_fields(before.spec, fields, kept, plain) if before else list(fields)
    record = TargetRecord(
        spec=fields,
        created_at=before.created_at if before else change.now,
        updated_at=_later_than(before, change),
        is_type_stated=is_type_stated or UNSET,
        secrets=token or UNSET,
        has_plain_headers=plain.has_plain_headers or UNSET,
    )
    if before is None:
        announce(change, "definition.created", fields)
    elif changed:
        announce(change, "definition.updated", fields, changed_fields=changed)
    elif record.stated_type == before.stated_type:
        return Saved(before)
    # The audit log would take a change of nothing but secret values for a rotation.
    is_edit = before and changed != ["secret"] and before.spec == fields
    change.put_target(spec.name, record, action="update" if is_edit else None)
    return Saved(record, before is None, made)


def _later_than(before: TargetRecord | None, change: Change) -> Millis:
    """Where only a secret changes, `updated_at` is all that shows it, so it must move."""
    return max(change.now, before.updated_at + 1) if before else change.now


def _changed_fields(
    before: JsonObject, after: JsonObject, kept: TargetSecrets, plain: TargetSecrets
) -> list[str]:
    old, new = _secret_values(kept), _secret_values(plain)
    return [
        key
        for key in after | before
        if canonical(after.get(key)) != canonical(before.get(key)) or old.get(key) != new.get(key)
    ]


def _secret_values(secrets: TargetSecrets) -> JsonObject:
    return {
        "secret": secrets.signing,
        "headers": secrets.headers,
        "secrets": secrets.named,
        "oauth2": secrets.client_secret,
    }


def announce(change: Change, event_type: str, spec: JsonObject, **more: object) -> None:
    data = {"name": spec["name"], "type": spec["type"], **more}
    event = own_event(event_type, DEFINITION_SOURCE, spec["name"], token_hex(16), change.now, data)
    change.events.append(event)
