"""What one tenant's triggers should fire, written from the manual and sharing no product code.

It has no store, no batches and no failures. It is told only what users did, and how far through
the log a dispatcher has got, because an edit applies to the events that are still undecided.
"""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple

SECOND = 1_000
MINUTE = 60 * SECOND

SURVIVES_A_PAUSE = ("dedup_window_seconds", "throttle")


class Event(NamedTuple):
    at: int
    type: str
    key: object = None
    of: object = None
    """What a firing for this event has in its input."""
    owner: str | None = None
    """The schedule or deadman switch whose tick or alarm this is."""


def timestamp(time):
    return datetime.fromtimestamp(time / SECOND, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class Stage:
    """`admit` yields the events that go on. `timers` is when `expire` is due, for each key."""

    def __init__(self, config, now):
        self.config, self.memory, self.timers = config, {}, {}

    def key(self, event):
        return event.key if self.config.get("key") else None


class Dedup(Stage):
    def admit(self, event):
        first = self.memory.get(event.key)
        if first is None or event.at >= first + self.config * SECOND:
            self.memory[event.key] = event.at
            yield event


class Threshold(Stage):
    def admit(self, event):
        seen = self.memory.setdefault(self.key(event), [])
        seen.append(event.at)
        since = event.at - self.config["within_seconds"] * SECOND
        if sum(at >= since for at in seen) == self.config["count"]:
            seen.clear()
            yield event


class Debounce(Stage):
    def admit(self, event):
        key = self.key(event)
        held = self.memory.setdefault(key, [])
        held.append(event)
        self.timers[key] = min(
            event.at + self.config["seconds"] * SECOND,
            held[0].at + self.config["max_wait_seconds"] * SECOND,
        )
        if len(held) == self.config["max_events"]:
            del self.timers[key]
            yield from self.expire(key, event.at, event.at)

    def expire(self, key, due, now):
        held = self.memory.pop(key)
        yield held[-1]._replace(at=due, of=[event.of for event in held])


class Throttle(Stage):
    def admit(self, event):
        passed = self.memory.setdefault(self.key(event), [])
        since = event.at - self.config["period_seconds"] * SECOND
        if (
            self.config["excess"] == "queue"
            or sum(at > since for at in passed) < self.config["limit"]
        ):
            passed.append(event.at)
            yield event


class Schedule(Stage):
    """Knows only `*/n * * * *`, where n divides an hour."""

    def __init__(self, config, now):
        super().__init__(config, now)
        self.period = int(config["cron"].split()[0].removeprefix("*/")) * MINUTE
        self.timers["tick"] = now - now % self.period + self.period
        self.owed = []

    def expire(self, key, due, now):
        if key == "tick":
            missed = list(range(due, now + 1, self.period))
            self.timers["tick"] = missed[-1] + self.period
            if now - missed[-1] <= 15 * MINUTE or self.config["catch_up"] == "latest":
                yield timestamp(missed.pop())
            if self.config["catch_up"] == "once":
                self.owed += missed
        if self.owed and "catch up" not in self.timers:
            yield timestamp(self.owed.pop(0))
            if self.owed:
                self.timers["catch up"] = now + MINUTE


class Deadman(Stage):
    def __init__(self, config, now):
        super().__init__(config, now)
        self.window = config["within_seconds"] * SECOND
        self.disarms = config["on_match"] == "disarm"
        self.alarmed = set()
        if not (config["key"] or config["after_event_type"]):
            self.timers[None] = now + self.window

    def see(self, event):
        key, deadline = self.key(event), event.at + self.window
        if event.type == self.config["after_event_type"] and key not in self.timers:
            if event.at > self.memory.pop(key, 0):
                self.timers[key] = deadline
        elif event.type == self.config["watch_event_type"]:
            self.see_watched(key, deadline)

    def see_watched(self, key, deadline):
        if key in self.timers and self.disarms:
            del self.timers[key]
        elif key in self.alarmed:
            self.alarmed.remove(key)
            self.timers[key] = deadline
        elif key in self.timers:
            self.timers[key] = max(deadline, self.timers[key])
        elif not self.config["after_event_type"]:
            if self.config["key"] or not self.disarms:
                self.timers[key] = deadline
        elif self.disarms:
            self.memory[key] = deadline

    def expire(self, key, due, now):
        yield [key, timestamp(due)]
        if self.config["recurring"] and not self.disarms:
            self.alarmed.add(key)
            self.timers[key] = now + self.window - (now - due) % self.window


STAGES = {
    "dedup_window_seconds": Dedup,
    "threshold": Threshold,
    "debounce": Debounce,
    "throttle": Throttle,
    "schedule_config": Schedule,
    "deadman_config": Deadman,
}


@dataclass
class Trigger:
    spec: dict
    since: int
    stages: dict


@dataclass
class Model:
    log: list = field(default_factory=list)
    decided: int = 0
    triggers: dict = field(default_factory=dict)
    firings: list = field(default_factory=list)
    """Each is (trigger, version, target, what it fired for)."""

    def save(self, name, spec, now):
        old = self.triggers.get(name)
        stages = {}
        for stage, kind in STAGES.items():
            if spec.get(stage) and (spec["is_active"] or stage in SURVIVES_A_PAUSE):
                is_kept = old and stage in old.stages and old.spec[stage] == spec[stage]
                stages[stage] = old.stages[stage] if is_kept else kind(spec[stage], now)
        since = old.since if old and old.spec["is_active"] else len(self.log)
        self.triggers[name] = Trigger(spec, since, stages)

    def decide(self, *, events, timers_before, read_at, now):
        """The first `events` of the log, and the timers among and after them."""
        while self.decided < events:
            event = self.log[self.decided]
            self._expire(event.at, read_at, now)
            for name, trigger in self.triggers.items():
                if trigger.spec["is_active"] and self.decided >= trigger.since:
                    self._offer(name, trigger, event)
            self.decided += 1
        self._expire(timers_before, read_at, now)

    def catch_up(self, now):
        while True:
            self.decide(events=len(self.log), timers_before=now, read_at=now, now=now)
            if self.decided == len(self.log):
                return

    def _offer(self, name, trigger, event):
        if event.owner == name:
            self._pass_on(name, event, [])
        elif "deadman_config" in trigger.stages:
            trigger.stages["deadman_config"].see(event)
        elif event.type == trigger.spec.get("event_type"):
            wanted = trigger.spec["event_filter"]
            if not wanted or event.key in wanted["data.key"]:
                self._pass_on(name, event, list(trigger.stages.values()))

    def _pass_on(self, name, event, stages):
        if stages:
            for passed in stages[0].admit(event):
                self._pass_on(name, passed, stages[1:])
        else:
            spec = self.triggers[name].spec
            self.firings.append((name, spec["description"], spec["target_name"], event.of))

    def _expire(self, before, read_at, now):
        while due := [timer for timer in self._timers() if timer[0] < before]:
            time, key, name, stage = min(due, key=lambda timer: (timer[0], str(timer[1])))
            del stage.timers[key]
            stages = list(self.triggers[name].stages.values())
            for result in stage.expire(key, time, read_at):
                if isinstance(stage, Debounce):
                    self._pass_on(name, result, stages[stages.index(stage) + 1 :])
                else:
                    self.log.append(Event(now, "own", of=result, owner=name))

    def _timers(self):
        for name, trigger in self.triggers.items():
            for stage in trigger.stages.values():
                yield from ((time, key, name, stage) for key, time in stage.timers.items())
