"""Invokes the dispatcher's handler as Scheduler and Lambda would, until it is killed.

Arguments: worker, workers, seconds between ticks (0: one tick, then exit), seconds of a claim.
"""

import sys
import threading
import time
from types import SimpleNamespace

from tocsin.store import outbox
from tocsin_functions.dispatcher.handler import handler

TIME_OUT_SECONDS = 140


def invoke(worker, workers):
    ends_at = time.monotonic() + TIME_OUT_SECONDS
    context = SimpleNamespace(
        aws_request_id="tick",
        get_remaining_time_in_millis=lambda: int((ends_at - time.monotonic()) * 1000),
    )
    handler({"worker": worker, "workers": workers}, context)


def main(worker, workers, tick_seconds, claim_seconds):
    outbox.LEASE = claim_seconds * 1000
    while tick_seconds:
        threading.Thread(target=invoke, args=(worker, workers)).start()
        time.sleep(tick_seconds)
    invoke(worker, workers)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
