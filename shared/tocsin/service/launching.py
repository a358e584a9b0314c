"""Starting firings from the outbox, and deadman waits with them.

A firing's id is its execution's name, and its input and ARN never change between attempts. So a
second attempt at a Standard workflow cannot start a second execution.
"""

import logging
import random
from collections.abc import Callable
from functools import partial

from tocsin.engine.own_events import about_firing
from tocsin.model.json import to_text
from tocsin.model.records import FiringRecord
from tocsin.model.time import DAY, MINUTE, SECOND, Millis, rfc3339
from tocsin.service.context import Tocsin
from tocsin.store import outbox
from tocsin.targets import arns
from tocsin.targets.failure import TargetError

logger = logging.getLogger(__name__)

Start = Callable[[], TargetError | None]
"""Makes one call to AWS and records how it went. Returns the error, if there was one."""

_RETRY_FOR = DAY
_RETRY_DENIED_FOR = 5 * MINUTE
_LONGEST_DELAY = 5 * MINUTE
_LONGEST_DENIED_DELAY = 30 * SECOND


def claim(tocsin: Tocsin, tenant: str, count: int) -> tuple[list[Start], Millis]:
    """The starts to make now, and how long until there are more: 0 at once, -1 never."""
    claimed = outbox.claim(tocsin.store, tenant, count)
    starts: list[Start] = [
        *(partial(_start_firing, tocsin, tenant, one, claimed.now) for one in claimed.claims),
        *(partial(_start_wait, tocsin, tenant, wait) for wait in claimed.waits),
    ]
    return starts, claimed.next_in


def _start_firing(
    tocsin: Tocsin, tenant: str, claimed: outbox.Claim, now: Millis
) -> TargetError | None:
    firing, fields = claimed.firing, claimed.firing.log_fields(tenant)
    arn = arns.arn_of(tocsin.settings, tenant, firing)
    try:
        started = tocsin.aws.start(arn, firing.id, claimed.input)
    except TargetError as error:
        report = _failure_report(firing, error, now)
        outbox.report(tocsin.store, tenant, [report], [])
        is_dead = report.status == "dead"
        tocsin.tally.add("FiringsDead" if is_dead else "StartsRetried")
        message = "firing dead" if is_dead else "firing will be retried"
        logger.warning(message, extra=fields | {"error": report.error})
        return error
    report = outbox.Report(firing.id, firing.attempts, "started", started.execution_arn)
    if not started.can_be_followed:
        report.status = "delivered"
    outbox.report(tocsin.store, tenant, [report], [])
    tocsin.tally.add("FiringsStarted")
    logger.info(f"firing {report.status}", extra=fields | {"execution_arn": started.execution_arn})
    return None


def _failure_report(firing: FiringRecord, error: TargetError, now: Millis) -> outbox.Report:
    report = outbox.Report(
        firing.id, firing.attempts, "queued", error=str(error), was_refused=error.was_refused
    )
    longest = _LONGEST_DELAY
    gives_up = (
        error.kind in ("missing", "permanent") or now - (firing.claimed_at or now) >= _RETRY_FOR
    )
    if error.kind == "denied":
        # A new permission takes a while to reach every AWS host.
        report.denied_since = firing.denied_since or now
        longest = _LONGEST_DENIED_DELAY
        gives_up = gives_up or now - report.denied_since >= _RETRY_DENIED_FOR
    if not gives_up:
        ceiling = min(longest, SECOND << min(firing.attempts - 1, 20))
        report.delay = random.randint(ceiling // 2, ceiling)
        return report
    if firing.unanswered > int(error.was_refused):
        report.error = f"{report.error} (an attempt went unanswered, and may have started it)"
    report.status = "dead"
    report.event = to_text(about_firing("firing.dead", firing, now, error=report.error))
    return report


def _start_wait(tocsin: Tocsin, tenant: str, wait: outbox.Wait) -> TargetError | None:
    given = {"tenant": tenant, "scope": wait.scope, "until": rfc3339(wait.until)}
    name = f"{tenant}-{wait.scope}-{wait.until // SECOND}"
    try:
        tocsin.aws.start(arns.wait_machine_arn(tocsin.settings), name, to_text(given))
    except TargetError as error:
        # Unreported, it is tried again. Meanwhile the dispatcher watches the deadline.
        logger.warning("wait not started", extra=given | {"error": str(error)})
        return error
    outbox.report(tocsin.store, tenant, [], [wait])
    logger.info("wait started", extra=given)
    return None
