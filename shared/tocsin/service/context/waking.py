"""On a lean stage, whoever makes work while the dispatcher rests invokes it.

The work is already stored, so a call that fails loses only the time until the next tick.
"""

import logging

from tocsin.model.errors import TocsinError
from tocsin.model.json import to_text
from tocsin.model.time import SECOND
from tocsin.store.connection import Store
from tocsin.store.keys import PARTITIONS, partition_of, partitions_of
from tocsin.store.tenants import partitions
from tocsin.targets.aws import Aws, Place
from tocsin.targets.failure import TargetError

logger = logging.getLogger(__name__)

SECONDS_AFTER_A_FAILURE = 2


class Waker:
    def __init__(self, store: Store, aws: Aws, dispatcher_arn: str, workers: int) -> None:
        self._store, self._aws, self._arn, self._workers = store, aws, dispatcher_arn, workers
        self._ask_again_at = [float("-inf")] * PARTITIONS

    def after_work_for(self, tenant: str) -> None:
        partition, asked_at = partition_of(tenant), self._store.stopwatch()
        if asked_at < self._ask_again_at[partition]:
            return
        try:
            must_wake, awake_for = partitions.claim_wake_up(self._store, partition)
            served = [partition]
            if must_wake:
                self._invoke(worker := partition % self._workers)
                served = list(partitions_of(worker, self._workers))
            for one in served:
                self._ask_again_at[one] = asked_at + awake_for / SECOND
        except (TocsinError, TargetError) as error:
            logger.warning("dispatcher not woken", extra={"error": str(error)})
            # Or a batch would wait for a call that hangs once for each of its tenants.
            self._ask_again_at = [self._store.stopwatch() + SECONDS_AFTER_A_FAILURE] * PARTITIONS

    def _invoke(self, worker: int) -> None:
        tick = to_text({"worker": worker, "workers": self._workers, "lean": True})
        call = {"FunctionName": self._arn, "InvocationType": "Event", "Payload": tick}
        self._aws.call(Place.of(self._arn), "invoke", {}, **call)
