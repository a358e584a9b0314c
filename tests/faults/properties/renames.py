"""A trigger that is renamed again and again fires once for each event, through any outages."""

from contextlib import closing

from tests.faults.properties.lateness import Late
from tests.support.races import before_the_next_write
from tests.support.system import TRIGGERS, System

WITNESS = {
    "event_type": "seen",
    "target_name": "witness",
    "input_mapping": {"serial": "{{data.serial}}"},
}


class _Renaming(Late):
    def __init__(self, system, seed):
        super().__init__(system, seed)
        self.sent = self._renames = 0
        system.trigger("witness-0", tenant=self.tenant, **WITNESS)

    def take(self, step):
        super().take(step)
        self._send()
        if self._chance.random() < 0.3:
            old, new = f"witness-{self._renames}", f"witness-{self._renames + 1}"
            body = {"triggers": {new: WITNESS, old: None}}
            with before_the_next_write(self._send):
                self.system.request("PATCH", TRIGGERS, body, tenant=self.tenant).expect(200)
            self._renames += 1

    def _send(self):
        self.system.emit("seen", {"serial": self.sent}, tenant=self.tenant)
        self.sent += 1


def check(redis_url, history, seed):
    with closing(System(redis_url)) as system:
        player = _Renaming(system, seed).play(history)
        started = sorted(given["serial"] for given in system.inputs("witness", player.tenant))
        assert started == list(range(player.sent)), "a rename lost or doubled an event"
        return player.coverage()
