"""How a tenant's work is going."""

from collections.abc import Iterator

from tocsin import __version__
from tocsin.model import position
from tocsin.model.status import Activity, Health, Minute, TenantStatus
from tocsin.model.time import DAY, MINUTE, SECOND, rfc3339, rfc3339_or_none
from tocsin.service.archive import status as archive_status
from tocsin.service.context import Tocsin
from tocsin.store.connection import format_refusal
from tocsin.store.keys import FORMAT
from tocsin.store.log import traffic
from tocsin.store.outbox import firings
from tocsin.store.tenants import partitions
from tocsin.store.tenants import status as stored

_LONGEST_QUIET_SPELL = 3 * MINUTE
_LONGEST_PASSING_FAILURE = MINUTE
_ATTEMPTS_LOOKED_AT = 500


def health(tocsin: Tocsin) -> Health:
    partitions.ping(tocsin.store)
    return Health()


def status(tocsin: Tocsin, tenant: str) -> TenantStatus:
    standing = stored.read(tocsin.store, tenant)
    archiving = archive_status.report(tocsin, tenant)
    oldest = standing.oldest_undecided
    age = max(0, standing.now - position.arrival(oldest)) / SECOND if oldest else None
    stored_format = tocsin.store.format_of(tocsin.store.keys(tenant))
    if stored_format == FORMAT:
        problems = [*problems_of(standing), *_failing_starts(tocsin, tenant), *archiving.problems]
    else:
        problems = [str(format_refusal(stored_format))]
    return TenantStatus(
        tenant=tenant,
        version=__version__,
        is_migrating=stored_format < FORMAT,
        backlog=standing.backlog,
        oldest_undecided_seconds=age,
        queued=standing.queued,
        running=standing.running,
        dead=standing.dead,
        failed=firings.failed_lately(tocsin.store, tenant, standing.now),
        errors=traffic.errors_lately(tocsin.store, tenant, standing.now),
        bytes_used=standing.bytes_used,
        bytes_limit=tocsin.settings.limits.tenant_bytes,
        dispatcher_last_ran_at=rfc3339_or_none(standing.dispatcher_ran_at),
        archive=archiving.status,
        problems=problems,
    )


def problems_of(standing: stored.Standing) -> Iterator[str]:
    if standing.problem:
        yield standing.problem
    if standing.time_ahead:
        yield (
            f"The tenant's time is {standing.time_ahead // SECOND:,} s ahead of the store's clock, "
            "which must have jumped. Events are decided, but timers wait until it has caught up."
        )
    if standing.clock_ignored:
        yield "The store's clock is more than 30 s ahead of this function's. One of them is wrong."
    if (dropped_at := standing.dead_dropped_at) and standing.now - dropped_at < DAY:
        yield (
            f"The oldest dead firings were dropped at {rfc3339(dropped_at)}, so that deciding "
            "could go on: they took twice the tenant's limit in bytes."
        )
    oldest = standing.oldest_undecided
    heard_at = max(standing.dispatcher_ran_at or 0, position.arrival(oldest)) if oldest else None
    if heard_at and standing.now - heard_at > _LONGEST_QUIET_SPELL:
        yield "Events are waiting, and no dispatcher has run for 3 minutes."


def _failing_starts(tocsin: Tocsin, tenant: str) -> Iterator[str]:
    """They are tried for a day, so the count of dead firings would say it far too late."""
    by_target = {
        firing.target_name: firing.id
        for firing in firings.being_attempted(tocsin.store, tenant, _ATTEMPTS_LOOKED_AT)
        if firing.tried_for >= _LONGEST_PASSING_FAILURE
    }
    if by_target:
        target, firing_id = min(by_target.items())
        more = f", and of {len(by_target) - 1:,} more," if len(by_target) > 1 else ""
        yield (
            f"Starts of the target {target}{more} are failing, and will be tried again. "
            f"The firing {firing_id} has the error."
        )


def activity(tocsin: Tocsin, tenant: str, count: int) -> Activity:
    end = tocsin.store.local_time() // MINUTE + 1
    minutes = range(end - count, end)
    counts = zip(minutes, traffic.activity(tocsin.store, tenant, minutes), strict=True)
    return Activity(
        items=[
            Minute(at=rfc3339(minute * MINUTE), events=events, firings=firings)
            for minute, (events, firings) in counts
        ]
    )
