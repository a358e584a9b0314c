"""A dispatcher's work on a roll-out: one tenant after another, each in one change.

Any process may go on with it at any moment. The change that brings a tenant to the version also
notes the roll-out's order there, so a second try, or an earlier roll-out, leaves that tenant alone.
"""

import logging
import time
from collections import Counter
from functools import cached_property

from tocsin.model.errors import (
    ConflictError,
    NotFoundError,
    PendingWorkError,
    TocsinError,
    UnavailableError,
)
from tocsin.model.json import JsonObject
from tocsin.model.pack_records import InstallRecord
from tocsin.model.packs import Pack, RolloutItem
from tocsin.model.replay import Changes, Preview
from tocsin.model.time import MINUTE, SECOND, Millis
from tocsin.service.admin.packs import contents
from tocsin.service.admin.packs.installs import plan_version
from tocsin.service.admin.packs.matching import Matcher
from tocsin.service.admin.packs.rollouts import PREVIEWED_TENANTS
from tocsin.service.admin.pending_work import UNDECIDED
from tocsin.service.admin.replay.preview import preview
from tocsin.service.context import Tocsin
from tocsin.service.secrets import LostKeyError
from tocsin.store import definitions, packs, tenants
from tocsin.store.definitions import TRIGGERS, Change
from tocsin.store.definitions.actor import Actor, acting_as
from tocsin.store.packs import INSTALLS, rollouts
from tocsin.store.packs.rollouts import Progress

logger = logging.getLogger(__name__)

_SECONDS_FOR_A_TURN = 1
_SECONDS_FOR_PREVIEWS = 5
_LONGEST_HOLD_UP = MINUTE


def go_on(tocsin: Tocsin) -> Millis:
    """Returns how long until there is more to do: 0 at once, -1 never."""
    running = rollouts.running(tocsin.store)
    if not running:
        return rollouts.end_turn(tocsin.store)
    # The newest first, so that going back does not wait for the roll-out that it undoes.
    progress = max(running, key=lambda one: (not one.record.dry_run, one.record.order))
    with acting_as(Actor(progress.record.actor, is_operator=True)):
        return _Turn(tocsin, progress).take()


class _Turn:
    def __init__(self, tocsin: Tocsin, progress: Progress) -> None:
        self._tocsin, self._progress, self._rollout = tocsin, progress, progress.record

    def take(self) -> Millis:
        store, id = self._tocsin.store, self._progress.id
        stop_at = time.monotonic() + _SECONDS_FOR_A_TURN
        chosen = rollouts.tenants_of(store, id)
        for place in range(self._progress.done, len(chosen)):
            item = self._try(chosen[place], has_previews=place < PREVIEWED_TENANTS)
            if item is None:
                return rollouts.end_turn(store, again_in=SECOND)
            if not rollouts.add_item(store, id, place, item) or time.monotonic() > stop_at:
                return 0
        logger.info("roll-out ended", extra={"pack": self._rollout.pack, "rollout": id})
        return rollouts.end_turn(store, ended=id)

    @cached_property
    def _pack(self) -> Pack:
        return contents.read_version(self._tocsin, self._rollout.pack, self._rollout.version)

    def _try(self, tenant: str, *, has_previews: bool) -> RolloutItem | None:
        """`None` if it is to be tried again."""
        item, triggers = RolloutItem(tenant=tenant), dict[str, JsonObject | None]()
        try:
            try:
                item.effects = self._bring(tenant, triggers)
            except PendingWorkError as error:
                if any(loss.startswith(UNDECIDED) for loss in error.pending) and self._may_wait():
                    return None
                item.error, item.effects = str(error), error.pending
            if self._rollout.dry_run and has_previews:
                self._add_previews(item, triggers)
        except TocsinError as error:
            will_pass = isinstance(error, UnavailableError) and not isinstance(error, LostKeyError)
            if will_pass and self._may_wait():
                return None
            item.error = str(error)
        except Exception:
            logger.exception("roll-out failed", extra={"tenant": tenant})
            item.error = "Tocsin failed. The cause is in its log."
        return item

    def _may_wait(self) -> bool:
        return rollouts.held_up_for(self._tocsin.store, self._progress.id) < _LONGEST_HOLD_UP

    def _bring(self, tenant: str, triggers: dict[str, JsonObject | None]) -> list[str]:
        """Returns the effects. Fills `triggers` with those that change, even if it then raises."""
        tocsin, rollout = self._tocsin, self._rollout

        def plan(change: Change) -> list[str]:
            before = INSTALLS.get(tocsin.store, tenant, rollout.pack)
            if before is None or tenants.erasure_due_in(tocsin.store, tenant) is not None:
                if rollout.is_by_list:
                    raise NotFoundError(f"The tenant does not have the pack {rollout.pack}.")
                return ["no longer has the pack"]
            if before.rollout_order >= rollout.order and not rollout.dry_run:
                return self._already_reached(before)
            matcher = Matcher(tocsin, change, rollout.pack, triggers=triggers)
            matcher.drop_pending, matcher.dry_run = rollout.drop_pending, rollout.dry_run
            own = contents.unseal(tocsin, before)
            record = plan_version(matcher, rollout.version, self._pack, own, before)
            unseen = [
                f"makes the {kind} {one.name}, whose secret is not shown: rotate it to get one"
                for kind, made in (("webhook", matcher.webhooks), ("target", matcher.targets))
                for one in made
            ]
            record.rollout_order, record.effects = rollout.order, [*matcher.effects, *unseen]
            packs.put_install(change, rollout.pack, record)
            return record.effects

        return definitions.together(tocsin.store, tenant, plan, dry_run=rollout.dry_run)

    def _already_reached(self, install: InstallRecord) -> list[str]:
        if (version := install.spec["version"]) != self._rollout.version:
            raise ConflictError(
                f"A later roll-out or install has already brought it to version {version}."
            )
        return install.effects if install.rollout_order == self._rollout.order else []

    def _add_previews(self, item: RolloutItem, triggers: dict[str, JsonObject | None]) -> None:
        tocsin, total = self._tocsin, Counter[str]()
        stop_at = time.monotonic() + _SECONDS_FOR_PREVIEWS
        for name, fields in triggers.items():
            if time.monotonic() > stop_at:
                item.effects.append(f"was not previewed, for want of time (trigger {name})")
                continue
            saved = TRIGGERS.get(tocsin.store, item.tenant, name)
            draft = fields or (saved.spec if saved else {})
            result = preview(tocsin, item.tenant, Preview(trigger=draft))
            if fields and result.changes:
                total.update(result.changes.model_dump())
            else:
                total["added" if fields else "removed"] += result.firing_count
        item.changes = Changes(**{name: total[name] for name in Changes.model_fields})
