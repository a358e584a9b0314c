import time

from aws_lambda_powertools.utilities.typing import LambdaContext

from tocsin.model.json import JsonObject
from tocsin.service.admin.packs import rolling_out
from tocsin.service.dispatcher.invocation import Invocation, start_pace
from tocsin.service.dispatcher.pace import Pace
from tocsin.service.upgrade import upgrading
from tocsin.store.keys import partitions_of
from tocsin_functions import metrics, runtime

# An HTTP target's call can take 15 s.
_SECONDS_TO_FINISH = 18
_SECONDS_BETWEEN_METRICS = 10

tocsin, logger = runtime.start()
_running: set[Invocation] = set()
_paces: dict[tuple[int, int], Pace] = {}


def handler(event: JsonObject, context: LambdaContext) -> JsonObject:
    worker, workers = event.get("worker", 0), event.get("workers", 1)
    # A new pace would allow a new burst, and forget that AWS has been throttling.
    pace = _paces.setdefault((worker, workers), start_pace(tocsin, workers))
    invocation = Invocation(tocsin, worker, workers, pace, rolling_out.go_on)
    published_at = time.monotonic()

    def after_poll() -> None:
        nonlocal published_at
        tocsin.tally.peak("DispatcherAlive", 1)
        if time.monotonic() - published_at >= _SECONDS_BETWEEN_METRICS:
            published_at = time.monotonic()
            metrics.publish(tocsin)

    _running.add(invocation)
    try:
        seconds = context.get_remaining_time_in_millis() / 1000 - _SECONDS_TO_FINISH
        with upgrading(tocsin, partitions_of(worker, workers)):
            invocation.work(seconds, after_poll, lean=event.get("lean", False))
    finally:
        _running.discard(invocation)
        metrics.publish(tocsin)
    return {"worker": worker, "workers": workers}


def stop() -> None:
    """Ends this process's invocations, once their starts in flight are recorded."""
    for invocation in _running.copy():
        invocation.end()
