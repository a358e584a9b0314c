"""Managing the endpoints that receive deliveries."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from secrets import token_hex
from typing import NamedTuple

from msgspec import UNSET

from tocsin.engine.own_events import DELIVERY_TYPE
from tocsin.engine.rule_errors import in_field
from tocsin.model.base import Page
from tocsin.model.errors import ConflictError, InvalidError, NotFoundError
from tocsin.model.records import SecretRecord
from tocsin.model.webhook import Rotation, Webhook, WebhookAndSecret, WebhookView, WebhookWithSecret
from tocsin.rules.providers import provider_for
from tocsin.service import secrets
from tocsin.service.admin.catalog.catalog import Catalog
from tocsin.service.admin.edits import Edit
from tocsin.service.admin.paging import page
from tocsin.service.admin.rotation import NewSecret, ended_grace
from tocsin.service.admin.webhooks.listeners import pause_listeners
from tocsin.service.admin.webhooks.views import Views
from tocsin.service.context import Tocsin
from tocsin.service.definitions import endpoint_secrets
from tocsin.service.pipeline.observe_types import endpoint_prefix
from tocsin.store import definitions
from tocsin.store.definitions import WEBHOOKS, Change


class _Saved(NamedTuple):
    record: SecretRecord
    new_secret: str | None
    warnings: list[str]


@dataclass(frozen=True)
class Webhooks:
    tocsin: Tocsin
    tenant: str
    base_url: str

    def get(self, name: str) -> WebhookView:
        return self._views().of(self._find(name))

    def list(self, skip: int, limit: int) -> Page[WebhookView]:
        records = list(WEBHOOKS.all(self.tocsin.store, self.tenant).values())
        views = self._views()
        return page(records, skip, limit, lambda shown: map(views.of, shown))

    def create(self, spec: WebhookWithSecret, *, dry_run: bool) -> WebhookAndSecret:
        def plan(change: Change) -> _Saved:
            saved = self._plan_save(change, spec, None, spec.secret or _new_secret())
            if WEBHOOKS.get(self.tocsin.store, self.tenant, spec.name):
                raise ConflictError(f"There is already a webhook named {spec.name}.")
            return saved

        saved = definitions.change(self.tocsin.store, self.tenant, plan, dry_run=dry_run)
        return self._reveal(saved)

    def update(self, name: str, edit: Edit) -> WebhookView | WebhookAndSecret:
        """With the secret if this created it."""
        store = self.tocsin.store

        def plan(change: Change) -> tuple[_Saved, bool]:
            before = WEBHOOKS.get(store, self.tenant, name) if edit.replace else self._find(name)
            spec = edit.apply(WebhookWithSecret, "name", name, before)
            secret = spec.secret or (None if before else _new_secret())
            return self._plan_save(change, spec, before, secret), before is None

        saved, is_new = definitions.change(store, self.tenant, plan, dry_run=edit.dry_run)
        return self._reveal(saved) if is_new else self._views().of(saved.record)

    def rotate(
        self, name: str, rotation: Rotation, idempotency_key: str | None = None
    ) -> WebhookAndSecret:
        settings = self.tocsin.settings
        new = NewSecret(settings, f"{self.tenant} webhook {name}", idempotency_key, bytes.hex)

        def plan(change: Change) -> _Saved:
            before, now = self._find(name), change.now
            is_current = partial(endpoint_secrets.holds, settings, before.secret)
            if not rotation.secret and (
                same := new.if_repeated(before.updated_at, now, is_current)
            ):
                return _Saved(before, same, [])
            spec = WebhookWithSecret.parse(before.spec | {"secret": rotation.secret})
            secret = rotation.secret or new.made_at(now)
            saved = self._plan_save(change, spec, before, secret, rotation.grace_seconds)
            if saved.record.previous != before.previous:
                saved.warnings.extend(ended_grace(secrets.grace_until(before, now)))
            return saved

        return self._reveal(definitions.change(self.tocsin.store, self.tenant, plan))

    def delete(self, name: str, *, drop_pending: bool) -> Sequence[str]:
        """Returns the pending work that goes with it."""

        def plan(change: Change) -> Sequence[str]:
            self._find(name)
            change.delete_webhook(name)
            for observed in self._observed_names(name):
                change.forget_observed(observed)
            return pause_listeners(self.tocsin, change, name, drop_pending=drop_pending)

        return definitions.change(self.tocsin.store, self.tenant, plan)

    def _plan_save(
        self,
        change: Change,
        spec: WebhookWithSecret,
        before: SecretRecord | None,
        secret: str | None,
        grace_seconds: int | None = None,
    ) -> _Saved:
        """Without `secret` it keeps the one it has. Only a rotation gives `grace_seconds`."""
        provider = provider_for(spec)
        earlier = before and Webhook.parse(before.spec)
        if earlier and earlier.keep_payloads and not spec.keep_payloads:
            for observed in (DELIVERY_TYPE, *self._observed_names(spec.name)):
                change.forget_sample(observed)
        record = SecretRecord(
            spec=spec.model_dump(mode="json"),
            secret="",
            created_at=before.created_at if before else change.now,
            updated_at=change.now,
        )
        same_sender = before if earlier and earlier.provider == spec.provider else None
        settings, proof = self.tocsin.settings, provider.proof
        if secret:
            with in_field("secret"):
                proof.check_secret(secret)
        if same_sender and (
            not secret or endpoint_secrets.holds(settings, same_sender.secret, secret)
        ):
            # The same secret again, as a repeated request brings it, leaves a grace running.
            previous = secrets.in_grace(same_sender, change.now) if grace_seconds != 0 else None
            record.secret, record.previous = same_sender.secret, previous or UNSET
        elif secret:
            record.secret = endpoint_secrets.seal(settings, proof, secret)
            if same_sender and grace_seconds:
                record.previous = secrets.with_grace(same_sender, change.now, grace_seconds)
        else:
            raise InvalidError("provider", "can change only together with secret")
        is_made_up = provider.chooses_secret and not spec.secret
        if is_made_up and (secret or (same_sender and same_sender.awaits_secret)):
            record.awaits_secret = True
        change.put(WEBHOOKS, spec.name, record)
        return _Saved(record, secret, [_made_up_warning(spec)] if is_made_up else [])

    def _find(self, name: str) -> SecretRecord:
        record = WEBHOOKS.get(self.tocsin.store, self.tenant, name)
        if record is None:
            raise NotFoundError(f"There is no webhook named {name}.")
        return record

    def _views(self) -> Views:
        return Views(self.tocsin, self.tenant, self.base_url)

    def _observed_names(self, name: str) -> tuple[str, ...]:
        seen = Catalog(self.tocsin, self.tenant).event_names(name)
        return tuple(endpoint_prefix(name) + event for event in seen)

    def _reveal(self, saved: _Saved) -> WebhookAndSecret:
        assert saved.new_secret
        view = self._views().of(saved.record)
        return WebhookAndSecret(webhook=view, secret=saved.new_secret, warnings=saved.warnings)


def _new_secret() -> str:
    return token_hex(32)


def _made_up_warning(spec: Webhook) -> str:
    return (
        f"secret: {spec.provider} chooses its own, so its deliveries will be refused until you "
        f"send that one to POST /api/admin/webhooks/{spec.name}/rotate"
    )
