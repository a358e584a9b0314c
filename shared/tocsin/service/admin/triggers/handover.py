"""Changing several triggers in one step, so that an event meets all the old ones or all the new."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from tocsin.model.errors import InvalidError, PendingWorkError
from tocsin.model.json import JsonObject
from tocsin.service.admin.edits import Edit
from tocsin.service.admin.pending_work import decide_backlog, refuse_losses
from tocsin.service.admin.triggers import changes
from tocsin.service.admin.triggers.pausing import is_active
from tocsin.service.context import Tocsin
from tocsin.store import definitions
from tocsin.store.definitions import TRIGGERS, Change


def change_together(
    tocsin: Tocsin,
    tenant: str,
    wanted: Mapping[str, JsonObject | None],
    *,
    dry_run: bool,
    drop_pending: bool,
) -> list[changes.Saved]:
    """`None` deletes."""

    def plan(change: Change) -> list[changes.Saved]:
        are_new = [TRIGGERS.get(tocsin.store, tenant, name) is None for name in wanted]
        is_handing_over = any(are_new) and not all(are_new)
        if is_handing_over:
            refuse_losses(decide_backlog(tocsin, tenant), drop_pending=drop_pending)
        saved = []
        # Those that go come first, since another may take over a key or a schedule.
        for name, fields in sorted(wanted.items(), key=lambda item: item[1] is not None):
            with _naming(name):
                if fields is None:
                    changes.delete(tocsin, tenant, name)
                else:
                    edit = Edit(fields, replace=True, drop_pending=drop_pending)
                    saved.append(changes.update(tocsin, tenant, name, edit))
        for one in saved if is_handing_over else ():
            take_over(change, one)
        return saved

    return definitions.together(tocsin.store, tenant, plan, dry_run=dry_run)


def take_over(change: Change, saved: changes.Saved) -> None:
    """Has a new trigger hear the undecided events, which an edit or a delete takes from others.

    Decide the backlog first, so that those are only the events that come during the change.
    """
    if saved.is_new and is_active(saved.record):
        change.successors.append(saved.name)


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except InvalidError as error:
        first, *more = ((f"triggers.{name}.{field}", text) for field, text in error.problems)
        raise InvalidError(*first, *more) from error
    except PendingWorkError as error:
        raise PendingWorkError([f"{loss} (trigger {name})" for loss in error.pending]) from error
