"""Planning one tenant's definitions to match a pack's, through the use cases of any other edit."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from msgspec.structs import replace

from tocsin.computing import giving_way
from tocsin.engine.state import digest
from tocsin.model.access import Caller
from tocsin.model.errors import ConflictError, InvalidError, PendingWorkError, TooLargeError
from tocsin.model.json import JsonObject
from tocsin.model.pack_records import InstallRecord
from tocsin.model.packs import NewSecret
from tocsin.model.records import Definition
from tocsin.model.trigger import Trigger
from tocsin.model.webhook import WebhookAndSecret
from tocsin.service.admin.catalog import custom_types
from tocsin.service.admin.edits import Edit
from tocsin.service.admin.packs.contents import TABLES, Item
from tocsin.service.admin.packs.kept_secrets import KeptSecrets
from tocsin.service.admin.targets import changes as targets
from tocsin.service.admin.targets import deleting
from tocsin.service.admin.targets.types import triggers_by_target
from tocsin.service.admin.triggers import changes as triggers
from tocsin.service.admin.triggers.handover import hand_over
from tocsin.service.admin.triggers.together import plan_deletes
from tocsin.service.admin.webhooks.endpoints import Webhooks
from tocsin.service.context import Tocsin
from tocsin.store import definitions, packs
from tocsin.store.definitions import TARGETS, TRIGGERS, Change, versions
from tocsin.store.outbox import firings


@dataclass
class Matcher:
    """For one plan of `definitions.together`. It notes every mistake, and `raise_any` ends it."""

    tocsin: Tocsin
    change: Change
    pack: str
    base_url: str = ""
    drop_pending: bool = False
    dry_run: bool = False
    new_secrets_in: Collection[str] = ()
    """The places of the items whose `secret` is sent although they exist."""

    mistakes: list[tuple[str, str]] = field(default_factory=list)
    losses: list[str] = field(default_factory=list)
    effects: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    webhooks: list[NewSecret] = field(default_factory=list)
    targets: list[NewSecret] = field(default_factory=list)
    triggers: dict[str, JsonObject | None] = field(default_factory=dict)
    """Those that it changes, with their new fields."""

    kept: KeptSecrets = field(init=False)

    def match(self, install: InstallRecord | None, wanted: Sequence[Item]) -> None:
        """Only what differs from the tenant's own copy is read further, checked and written."""
        had, kept = (install.names, install.kept_secrets) if install else ({}, "")
        self.kept = KeptSecrets(self.tocsin.settings, self.change, kept)
        saved = [(item, self._read(item.section, item.name)) for item in wanted]
        self._refuse_taken_names(saved)
        differing = [
            (item, before)
            for item, before in saved
            if not (before and before.pack_digest == item.digest)
            or item.place in self.new_secrets_in
        ]
        names = {(item.section, item.name) for item in wanted}
        dropped = [
            (section, name)
            for section in reversed(TABLES)
            for name in had.get(section, ())
            if (section, name) not in names and self._is_ours(self._read(section, name))
        ]
        # A trigger may take over the key or the schedule of one that goes, or that changes too.
        self._delete_triggers([name for section, name in dropped if section == "triggers"])
        for _, before in differing:
            for token in getattr(before, "reserved", ()):
                self.change.reserve(token, None)
        for item, before in giving_way(differing):
            with self._noting(item.section, item.name, item.place):
                self._save(item, before)
                self._mark(item)
        self._delete([one for one in dropped if one[0] != "triggers"])
        self.mistakes += _outside_references(wanted, names, self.triggers)
        if not (self.mistakes or self.losses):
            self._lose(hand_over(self.tocsin, self.change))

    def raise_any(self) -> None:
        if self.mistakes:
            raise InvalidError(*self.mistakes[0], *self.mistakes[1:50])
        if self.losses:
            raise PendingWorkError(self.losses)

    def _read(self, section: str, name: str) -> Definition | None:
        record: Definition | None = TABLES[section].get(self.change.store, self.change.tenant, name)
        return record

    def _is_ours(self, record: Definition | None) -> bool:
        return bool(record and record.managed_by == self.pack)

    def _refuse_taken_names(self, saved: list[tuple[Item, Definition | None]]) -> None:
        store, tenant = self.change.store, self.change.tenant
        taken = [item for item, before in saved if before and not self._is_ours(before)]
        if new_targets := [one for one, before in saved if one.section == "targets" and not before]:
            # A target needs no settings to be in use, and the pack's would capture its firings.
            in_use = {
                *firings.counts(store, tenant).queued,
                *definitions.held_targets(store, tenant),
                *(
                    target
                    for target, records in triggers_by_target(self.tocsin, tenant).items()
                    if not all(map(self._is_ours, records.values()))
                ),
            }
            taken += [item for item in new_targets if item.name in in_use]
        if taken:
            listed = " and ".join(f"a {TABLES[one.section].kind} named {one.name}" for one in taken)
            raise ConflictError(f"The tenant {tenant} already has {listed}.")

    @contextmanager
    def _noting(self, section: str, name: str, place: str) -> Iterator[None]:
        first_effect, about = len(self.effects), f"({TABLES[section].kind} {name})"
        try:
            yield
        except InvalidError as error:
            self.mistakes += [(f"{place}.{field}", text) for field, text in error.problems]
        except PendingWorkError as error:
            self.losses += [f"{loss} {about}" for loss in error.pending]
        except (ConflictError, TooLargeError) as error:
            self.mistakes.append((place, str(error)))
        self.effects[first_effect:] = [f"{one} {about}" for one in self.effects[first_effect:]]

    def _save(self, item: Item, before: Definition | None) -> None:
        tocsin, tenant, name, fields = self.tocsin, self.change.tenant, item.name, dict(item.fields)
        provider = fields.get("provider") or "custom"
        keeps_secret = before and before.spec.get("provider", "custom") == provider
        if keeps_secret and item.place not in self.new_secrets_in:
            fields.pop("secret", None)
        if item.section == "targets":
            if (kept := self.kept.take_of_target(name)) and "url" in fields:
                fields["secret"] = fields.get("secret") or kept
            # An edit keeps these unless they are sent, but here the pack says all that there is.
            fields = (
                {"arn": None} | ({"headers": {}, "secrets": {}} if "url" in fields else {}) | fields
            )
        is_unstated = item.section == "triggers" and fields.get("is_active") is None
        if is_unstated and before is None and self._was_paused(name):
            fields["is_active"] = False
            self.effects.append("brings it back paused, as it last was")
        edit = Edit(fields, replace=True, dry_run=self.dry_run, drop_pending=self.drop_pending)
        if item.section == "event_types":
            custom_types.update(tocsin, tenant, name, edit)
        elif item.section == "webhooks":
            made = Webhooks(tocsin, tenant, self.base_url).update(name, edit)
            if fields.get("secret") or (not before and self.kept.restore_to_webhook(name)):
                return
            if isinstance(made, WebhookAndSecret):
                self.webhooks.append(NewSecret(name=name, secret=made.secret, url=made.webhook.url))
                self.warnings += [f"webhook {name}: {warning}" for warning in made.warnings]
        elif item.section == "targets":
            target = targets.save(tocsin, self._operator, name, edit)
            self.effects += target.warnings
            if target.new_secret and not fields.get("secret"):
                self.targets.append(NewSecret(name=name, secret=target.new_secret))
        else:
            self.triggers[name] = fields
            saved = triggers.update(tocsin, tenant, name, edit, restored_uid=self._uid_of(name))
            self.effects += *saved.effects, *saved.warnings
            # One that turns out to be as it was has not taken back what it reserves.
            for token in saved.record.reserved:
                self.change.reserve(token, name)

    def _uid_of(self, trigger: str) -> str:
        """The same each time, so that a backfill knows what it fired before it was taken out."""
        return digest(f"{self.change.tenant} {self.pack} {trigger}")[:16]

    def _was_paused(self, trigger: str) -> bool:
        uid = self._uid_of(trigger)
        last = versions.read(self.change.store, self.change.tenant, trigger, None, most=1)
        return any(one.uid == uid and one.spec.get("is_active") is False for one in last)

    def _mark(self, item: Item) -> None:
        record = TABLES[item.section].get(self.change.store, self.change.tenant, item.name)
        assert record
        record = replace(record, managed_by=self.pack, pack_digest=item.digest)
        if TABLES[item.section] is TARGETS:
            self.change.put_target(item.name, record)
        else:
            self.change.put(TABLES[item.section], item.name, record)
        if TABLES[item.section] is TRIGGERS:
            packs.count_troubles_of(self.change, record.uid, self.pack)

    def _delete_triggers(self, names: list[str]) -> None:
        """Unlike a delete by hand, it asks first: nobody has seen this tenant's pending work."""
        self._lose(plan_deletes(self.tocsin, self.change, names))
        self.triggers |= dict.fromkeys(names)

    def _lose(self, lost: list[str]) -> None:
        noted = self.effects if self.drop_pending else self.losses
        noted += [one for one in lost if one not in noted]

    def _delete(self, dropped: list[tuple[str, str]]) -> None:
        tocsin, tenant, drop = self.tocsin, self.change.tenant, self.drop_pending
        webhooks = Webhooks(tocsin, tenant, self.base_url)
        for section, name in dropped:
            with self._noting(section, name, section):
                if section == "event_types":
                    custom_types.delete(tocsin, tenant, name)
                elif section == "webhooks":
                    self.kept.keep_of_webhook(name)
                    self.effects += webhooks.delete(name, drop_pending=drop)
                else:
                    self.kept.keep_of_target(name)
                    self.effects += deleting.delete(tocsin, self._operator, name, drop_pending=drop)

    @property
    def _operator(self) -> Caller:
        return Caller(name=self.pack, tenant=self.change.tenant, roles=["admin"], is_operator=True)


def _outside_references(
    wanted: Sequence[Item], names: set[tuple[str, str]], changed: Collection[str]
) -> Iterator[tuple[str, str]]:
    """A tenant could make its own target or webhook into anything, so a pack relies on neither."""
    for item in wanted:
        if item.section != "triggers" or item.name not in changed:
            continue
        with suppress(InvalidError):
            spec = Trigger.parse(item.fields)
            if spec.target_type != "shared" and ("targets", spec.target_name) not in names:
                yield (
                    f"{item.place}.target_name",
                    f"{spec.target_name} is not among the pack's targets: add it there, or start "
                    "a shared target, with target_type: shared",
                )
            for within, selector in spec.selectors().items():
                if selector.webhook and ("webhooks", selector.webhook) not in names:
                    yield f"{item.place}.{within}webhook", "is not among the pack's webhooks"
