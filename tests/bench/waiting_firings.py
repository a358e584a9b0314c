"""What a claim and a cancel cost beside 100,000 firings that wait, against the same beside 100.

The firings wait for their time, or each for a key of its own that an earlier firing holds.
"""

from collections.abc import Iterator
from functools import partial
from itertools import count
from statistics import median

from tests.bench.figures import Figure
from tests.bench.rig import Rig, new_rig
from tests.bench.timing import alternate, ratio
from tocsin.model.access import Caller
from tocsin.service.admin.edits import Edit
from tocsin.service.admin.targets import changes as targets
from tocsin.service.pipeline import launch

FEW, MANY = 100, 100_000
ROUNDS = 60
AT_ONCE = 100
WAYS = {
    "delayed firings": ({"delay": {"seconds": 86_400}}, 1),
    "keys waiting": ({"concurrency": {"limit": 1}}, 2),
}
"""The trigger's fields, and how many events it takes to leave one firing waiting."""


def events(event_type: str, keys: range) -> Iterator[dict]:
    return ({"type": event_type, "source": "bench", "data": {"k": key}} for key in keys)


class Tenant:
    """Has that many waiting. Each round's firings have new keys, and use all the same controls."""

    def __init__(self, rig: Rig, name: str, waiting: int, fields: dict, events_each: int):
        self._rig, self._name = rig, name
        self._keys = (range(first, first + AT_ONCE) for first in count(waiting, AT_ONCE))
        keyed = {"firing_key": "{{data.k}}", "cancel_on": [{"event_type": "undo"}]}
        caller = Caller(name="bench", tenant=name, roles=["admin"])
        # A target takes 100,000 queued firings, so these share out over several.
        for part in range(4):
            controls = fields | (keyed if part == 0 else {"firing_key": "{{data.k}}"})
            rig.trigger(
                name,
                name=f"w{part}",
                event_type=f"w{part}",
                **controls,
                target_name=f"held{part}",
            )
            targets.save(rig.tocsin, caller, f"held{part}", Edit({"is_paused": True}))
            for _ in range(events_each):
                self._decide(events(f"w{part}", range(waiting // 4)))
        self._claim_all()
        assert rig.queued([name]) == waiting * events_each
        rig.trigger(name, name="due", event_type="due", **keyed, concurrency={"limit": 1})

    def claim_seconds(self) -> float:
        self._decide(events("due", next(self._keys)))
        claimed = []
        took = self._rig.processor_seconds(lambda: claimed.extend(self._claim_all()))
        assert len(claimed) >= AT_ONCE
        return took

    def cancel_seconds(self) -> float:
        keys = next(self._keys)
        queued = self._rig.queued([self._name])
        self._decide(events("w0", keys))
        self._claim_all()
        self._rig.accept(self._name, events("undo", keys))
        took = self._rig.processor_seconds(partial(self._rig.decide, [self._name]))
        assert self._rig.queued([self._name]) == queued
        return took

    def _decide(self, sent: Iterator[dict]) -> None:
        self._rig.accept(self._name, sent)
        self._rig.decide([self._name])

    def _claim_all(self) -> list[launch.Call]:
        claimed, next_in = [], 0
        while next_in == 0:
            calls, next_in = launch.claim(self._rig.tocsin, self._name, 16)
            claimed += calls
        return claimed


def run() -> list[Figure]:
    figures = []
    for way, (fields, events_each) in WAYS.items():
        with new_rig() as rig:
            tenants = [Tenant(rig, f"t{size}", size, fields, events_each) for size in (MANY, FEW)]
            for what, cost in (
                ("A cancel", Tenant.cancel_seconds),
                ("A claim", Tenant.claim_seconds),
            ):
                many, few = alternate(ROUNDS, *(partial(cost, tenant) for tenant in tenants))
                each = [f"{median(side) / AT_ONCE * 1e6:,.0f}" for side in (many, few)]
                name = f"{what}, {MANY:,} {way} / {FEW}"
                figures.append(
                    Figure(name, ratio(many, few), f"{each[0]} and {each[1]} µs", at_most=1.5)
                )
    return figures
