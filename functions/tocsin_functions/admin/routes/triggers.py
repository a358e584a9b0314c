from typing import Annotated, cast

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.openapi.params import Body, Query
from pydantic import SkipValidation

from tocsin.model.base import LogPage, Page
from tocsin.model.json import JsonObject
from tocsin.model.pending import Deadline, DeadlineStatus, Pending
from tocsin.model.schedule import SchedulePreview, ScheduleTimes
from tocsin.model.stats import By, Stats
from tocsin.model.trigger import Effects, SavedTriggers, Trigger, TriggerChanges, TriggerView
from tocsin.model.webhook import ProviderName
from tocsin.rules.templates import normal_key
from tocsin.service.admin.edits import Edit
from tocsin.service.admin.triggers import changes, deadlines, pending, schedules, stats, views
from tocsin.service.admin.triggers.checks import Assumed
from tocsin.service.admin.triggers.together import change_together
from tocsin.service.definitions import stored_triggers
from tocsin_functions.admin.parameters import (
    Changes,
    DropPending,
    DryRun,
    Limit,
    Replace,
    Since,
    Skip,
    Until,
    deleted,
    millis_of,
    saved,
)
from tocsin_functions.http.etags import only_if_triggers_match
from tocsin_functions.http.routes import Call, Routes

route = Routes("Triggers")

PlannedProvider = Annotated[
    ProviderName | None,
    Query(description="With dry_run: the provider that the trigger's webhook is going to have."),
]
PlannedProviders = Annotated[
    str,
    Query(description="With dry_run: the same for any webhook, as name:provider,name:provider."),
]
Alone = Annotated[
    bool, Query(description="With dry_run: suppose that no other trigger has its key or schedule.")
]
# Documented as a trigger, but read by the use case, which can then name every mistake at once.
Unread = Annotated[SkipValidation[Trigger], Body()]


@route("GET", "/api/admin/triggers", "viewer")
def list_triggers(
    call: Call,
    active_only: bool = False,
    event_type: str | None = None,
    target_name: str | None = None,
    skip: Skip = 0,
    limit: Limit = 100,
) -> Page[TriggerView]:
    """List triggers."""
    return views.list_triggers(
        call.tocsin,
        call.tenant,
        skip,
        limit,
        active_only=active_only,
        event_type=event_type,
        target_name=target_name,
    )


@route("POST", "/api/admin/triggers", "admin", 201, 200)
def create_trigger(call: Call, body: Unread, dry_run: DryRun = False) -> Response[TriggerView]:
    """Create a trigger."""
    fields = cast(JsonObject, body)
    return _answer(call, changes.create(call.tocsin, call.tenant, fields, dry_run=dry_run))


@route("PATCH", "/api/admin/triggers", "admin")
def change_triggers(
    call: Call, body: TriggerChanges, dry_run: DryRun = False, drop_pending: DropPending = False
) -> SavedTriggers:
    """Create, replace and delete several triggers in one step."""
    with only_if_triggers_match(call, body.triggers, body.if_match):
        results, dropped = change_together(
            call.tocsin, call.tenant, body.triggers, dry_run=dry_run, drop_pending=drop_pending
        )
    return SavedTriggers(items=[_view(call, result) for result in results], warnings=dropped)


@route("GET", "/api/admin/triggers/<name>", "viewer")
def get_trigger(call: Call, name: str) -> TriggerView:
    """Get a trigger."""
    record = stored_triggers.find(call.tocsin, call.tenant, name)
    return views.show(call.tocsin, call.tenant, name, record)


@route("PUT PATCH", "/api/admin/triggers/<name>", "admin", 200, 201)
def update_trigger(
    call: Call,
    name: str,
    body: Changes,
    replace: Replace = False,
    dry_run: DryRun = False,
    drop_pending: DropPending = False,
    provider: PlannedProvider = None,
    providers: PlannedProviders = "",
    alone: Alone = False,
) -> Response[TriggerView]:
    """Change, pause or resume a trigger."""
    assumed = Assumed(True, _planned(provider, providers), alone)
    edit = Edit(body, replace, dry_run, drop_pending)
    return _answer(call, changes.update(call.tocsin, call.tenant, name, edit, assumed))


@route("DELETE", "/api/admin/triggers/<name>", "admin", 204, 200)
def delete_trigger(call: Call, name: str, dry_run: DryRun = False) -> Response[Effects | None]:
    """Delete a trigger. Its firings that are not due yet are cancelled, and the others go on."""
    effects = changes.delete(call.tocsin, call.tenant, name, dry_run=dry_run)
    return (
        Response(200, "application/json", Effects(warnings=effects)) if dry_run else Response(204)
    )


@route("GET", "/api/admin/triggers/<name>/deadlines", "viewer")
def list_deadlines(
    call: Call, name: str, status: DeadlineStatus | None = None, skip: Skip = 0, limit: Limit = 100
) -> Page[Deadline]:
    """List a deadman's running deadlines, soonest first, and then its other open alarms."""
    return deadlines.list_deadlines(call.tocsin, call.tenant, name, status, skip, limit)


@route("DELETE", "/api/admin/triggers/<name>/deadlines", "admin", 204)
def stand_down(call: Call, name: str, key: str = "") -> Response[None]:
    """Stand one deadline down."""
    deadlines.stand_down(call.tocsin, call.tenant, name, normal_key(key))
    return deleted()


@route("GET", "/api/admin/triggers/<name>/stats", "viewer")
def trigger_stats(
    call: Call, name: str, since: Since = None, until: Until = None, by: By = "day"
) -> Stats:
    """Count a trigger's verdicts, firings, deadlines and joins, by day or by hour."""
    period = millis_of("since", since), millis_of("until", until)
    return stats.stats(call.tocsin, call.tenant, name, *period, by)


@route("GET", "/api/admin/pending", "viewer")
def list_pending(
    call: Call,
    key: str | None = None,
    trigger: str | None = None,
    q: Annotated[str | None, Query(description="Text in the key, in any letter case.")] = None,
    cursor: str | None = None,
    limit: Limit = 100,
) -> LogPage[Pending]:
    """List what Tocsin is waiting for: deadlines, batches, counts, joins and queued firings."""
    wanted = pending.Wanted(trigger, key and normal_key(key), q and normal_key(q))
    return pending.list_pending(call.tocsin, call.tenant, wanted, cursor, limit)


@route("POST", "/api/admin/schedules/preview", "viewer")
def preview_schedule(call: Call, body: SchedulePreview) -> ScheduleTimes:
    """Say when a cron expression fires."""
    return schedules.preview_schedule(call.tocsin, body)


def _answer(call: Call, result: changes.Saved) -> Response[TriggerView]:
    return saved(_view(call, result), result.is_new)


def _view(call: Call, result: changes.Saved) -> TriggerView:
    return views.show(
        call.tocsin, call.tenant, result.name, result.record, result.effects, result.warnings
    )


def _planned(own: str | None, others: str) -> dict[str | None, str]:
    pairs = (pair.partition(":") for pair in others.split(",") if pair)
    return {None: own or "", **{name: provider for name, _, provider in pairs}}
