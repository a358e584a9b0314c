"""Changing several triggers in one step, so that an event meets all the old ones or all the new."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from tocsin.engine.rule_errors import Mistakes
from tocsin.model.errors import ConflictError, InvalidError, PendingWorkError, TooLargeError
from tocsin.model.json import JsonObject
from tocsin.service.admin.edits import Edit
from tocsin.service.admin.pending_work import decide_backlog, refuse_losses
from tocsin.service.admin.triggers import changes
from tocsin.service.admin.triggers.handover import hand_over
from tocsin.service.admin.triggers.losses import of_deleting
from tocsin.service.context import Tocsin
from tocsin.service.definitions.stored_triggers import find
from tocsin.store import definitions
from tocsin.store.definitions import Change


def change_together(
    tocsin: Tocsin,
    tenant: str,
    wanted: Mapping[str, JsonObject | None],
    *,
    dry_run: bool,
    drop_pending: bool,
) -> tuple[list[changes.Saved], list[str]]:
    """`None` deletes. Returns those that are saved, and what the deletes drop."""

    def plan(change: Change) -> tuple[list[changes.Saved], list[str]]:
        # Those that go come first, since another may take over a key or a schedule.
        dropped = plan_deletes(tocsin, change, [name for name in wanted if wanted[name] is None])
        saved, mistakes = [], Mistakes()
        try:
            for name, fields in wanted.items():
                if fields is not None:
                    with mistakes, _naming(name):
                        edit = Edit(fields, replace=True, drop_pending=drop_pending)
                        saved.append(changes.update(tocsin, tenant, name, edit))
        finally:
            # A later refusal may only follow from a mistake, as when a key was not given up.
            mistakes.raise_any()
        refuse_losses(hand_over(tocsin, change), drop_pending=drop_pending)
        return saved, dropped

    return definitions.together(tocsin.store, tenant, plan, dry_run=dry_run)


def plan_deletes(tocsin: Tocsin, change: Change, names: list[str]) -> list[str]:
    """Returns the pending work that goes with them."""
    dropped = decide_backlog(tocsin, change) if names else []
    for name in names:
        record = find(tocsin, change.tenant, name)
        dropped += [f"{one} (trigger {name})" for one in of_deleting(change, name, record)]
        changes.delete(tocsin, change.tenant, name)
    return dropped


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except InvalidError as error:
        first, *more = ((f"triggers.{name}.{field}", text) for field, text in error.problems)
        raise InvalidError(*first, *more) from error
    except PendingWorkError as error:
        raise PendingWorkError([f"{loss} (trigger {name})" for loss in error.pending]) from error
    except (ConflictError, TooLargeError) as error:
        raise type(error)(f"triggers.{name}: {error}") from error
