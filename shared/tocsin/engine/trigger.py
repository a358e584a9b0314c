"""A trigger, compiled: its matcher, its parts and its input."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple, Self, TypeVar

from tocsin.engine.decisions import Decisions, Heard, Identity, NewFiring, StageError
from tocsin.engine.firings import new_firing
from tocsin.engine.inputs import (
    MAX_INPUT_BYTES,
    TOO_LARGE,
    Checked,
    InputBuilder,
    payload_of,
    with_tenant,
)
from tocsin.engine.keys import Key, paths_within_event
from tocsin.engine.left_out import reads_of
from tocsin.engine.loops import count_firing
from tocsin.engine.matching import Channel, Interest, Matcher
from tocsin.engine.own_events import name_of, place_of
from tocsin.engine.parts import Listener, Owner, Part, Stage, Watcher
from tocsin.engine.pauses import NEVER_PAUSED, Pauses
from tocsin.engine.registry import PARTS
from tocsin.engine.rule_errors import Mistakes, in_field
from tocsin.model import position
from tocsin.model.json import Json, JsonObject
from tocsin.model.records import TriggerRecord
from tocsin.model.target import Target
from tocsin.model.target_record import TargetRecord
from tocsin.model.target_type import TargetType
from tocsin.model.time import Millis, rfc3339
from tocsin.model.trigger import Trigger
from tocsin.rules.paths import Path
from tocsin.rules.patterns import TypePatterns
from tocsin.rules.schemas import Schema

AnyPart = TypeVar("AnyPart", bound=Part)

_LONGEST_FIRING_ID = "x" * 73
_WATCHERS = {part.field: part for part in PARTS if issubclass(part, Watcher)}


class TargetRules(NamedTuple):
    """What a target's settings mean for a new firing."""

    is_active: bool = True
    schema: Schema | None = None
    type: TargetType | None = None
    """Set where it overrules a trigger's `target_type`."""

    @classmethod
    def of(cls, target: Target) -> Self:
        with in_field("input_schema"):
            return cls(
                target.is_active, Schema(target.input_schema) if target.input_schema else None
            )

    @classmethod
    def of_record(cls, record: TargetRecord) -> Self:
        return cls.of(Target.parse(record.spec))._replace(type=record.stated_type)


NO_RULES = TargetRules()


class CompiledTrigger:
    """Raises one `InvalidError`, with every mistake, for a trigger that cannot run.

    Without `scopes` it is a draft, whose scopes are named for its parts. `like` is another with the
    same spec, whose matcher and input it shares.
    """

    def __init__(
        self,
        spec: Trigger,
        uid: str = "draft",
        scopes: Mapping[str, str] | None = None,
        pauses: Pauses = NEVER_PAUSED,
        target: TargetRules = NO_RULES,
        record: TriggerRecord | None = None,
        like: "CompiledTrigger | None" = None,
    ) -> None:
        self.spec, self.name, self.is_active = spec, spec.name, spec.is_active
        self.identity = Identity(spec.name, uid)
        self.pauses = pauses
        self.target = target
        self.version = record.version if record else None
        self._is_trusted = bool(record and record.is_trusted)
        mistakes = Mistakes()
        own_events = _own_events(spec, mistakes)
        with mistakes:
            channel = own_events or _stand_in(spec)
            self.matcher: Matcher = (
                like.matcher if like else Matcher(spec.selectors()[""], channel=channel)
            )
        self.input: InputBuilder = like.input if like else InputBuilder(spec, mistakes)
        reads: list[Path] = []
        owner = Owner(
            spec,
            self.identity,
            scopes or {},
            saved_at=(record.edited_at or record.updated_at) if record else 0,
            pauses=pauses,
            own_events=own_events,
            input=self.input,
            # Not a method: a cycle would keep an evicted trigger in memory until a collection.
            input_size=partial(_input_size, self.input, target.schema),
            reads=reads,
            missed_until=record.missed_until if record else 0,
        )
        self.parts: list[Part] = []
        for kind in PARTS:
            with mistakes:
                self.parts += [kind(owner)] if kind.is_in(owner) else []
        mistakes.raise_any()

        self.stages = [part for part in self.parts if isinstance(part, Stage)]
        templates = [paths for stage in self.stages for paths in stage.templates().values()]
        reads += *self.matcher.reads(), *self.input.reads, *chain(*map(reads_of, templates))
        self.listeners = [part for part in self.parts if isinstance(part, Listener)]
        self.watcher = next((part for part in self.parts if isinstance(part, Watcher)), None)
        self.selectors = [each for listener in self.listeners for each in listener.selectors]
        self.scopes = {
            part.scope: part
            for part in self.parts
            if part.scope_name and (scopes is None or part.scope_name in scopes)
        }
        self.state_names = [*self.scopes, uid]
        self.wait_scopes = [scope for scope, part in self.scopes.items() if part.has_wait]

    @classmethod
    def stored(
        cls,
        record: TriggerRecord,
        pauses: Pauses = NEVER_PAUSED,
        target: TargetRules = NO_RULES,
        like: "CompiledTrigger | None" = None,
    ) -> Self:
        spec = like.spec if like else Trigger.parse(record.spec)
        return cls(spec, record.uid, record.scopes, pauses, target, record, like)

    def compiled(self) -> Self:
        """So that it can stand in an index by itself."""
        return self

    @property
    def keys(self) -> list[Key]:
        return [part.key for part in self.parts] + [selector.key for selector in self.selectors]

    def part(self, kind: type[AnyPart]) -> AnyPart | None:
        return next((part for part in self.parts if isinstance(part, kind)), None)

    def pending_parts(self, *, with_counts: bool) -> list[Part]:
        """Those that can hold pending work. A threshold's counts are the least of it."""
        left_out = (None,) if with_counts else (None, "count")
        return [part for part in self.scopes.values() if part.pending_kind not in left_out]

    def stage_after(self, part: Part) -> int:
        return sum(isinstance(each, Stage) for each in self.parts[: self.parts.index(part) + 1])

    def interests(self) -> list[Interest]:
        return [self.matcher.interest(), *(selector.interest() for selector in self.selectors)]

    def listens_to(self, event: JsonObject) -> bool:
        return self.matcher.channel.carries(event) or any(
            listener.listening(event) for listener in self.listeners
        )

    def hears_in_a_pause(self, event: JsonObject) -> bool:
        """A pause begins nothing, but these end what was begun before it: its own alarm or
        completion, and a recovery if it acts on alarms too. One on `*` is about neither."""
        types = self.matcher.channel.types
        is_about_alarms = types.matches("deadman.fired") and "" not in types.prefixes
        return bool(self.watcher) or (event["type"] == "deadman.recovered" and is_about_alarms)

    def paths(self) -> dict[str, tuple[Path, ...]]:
        """For each field, the paths that it reads in an event that fires the trigger."""
        templates = {"input_mapping": self.input.mapping_paths}
        for stage in self.stages:
            templates |= stage.templates()
        within = {field: paths_within_event(paths) for field, paths in templates.items()}
        return self.matcher.paths() | within | {"inputs": self.input.required_paths}

    def hear(self, event: JsonObject, at: Millis) -> Heard:
        return Heard(self.identity, event, at, name_of(event), event.get("chain", ""))

    def alone(self, event: JsonObject, at: Millis) -> tuple[Heard, list[Exception]]:
        """What the stages would make of this event if it were the only one, and their errors."""
        heard, errors = self.hear(event, at), list[Exception]()
        for stage in self.stages:
            try:
                stage.alone(heard)
            except (StageError, OverflowError) as error:
                errors.append(error)
        return heard, errors

    def input_of(self, heard: Heard, firing_id: str) -> Checked:
        if heard.input_problem:
            return Checked(None, heard.input_problem)
        schema = self.target.schema
        checked = self.input.build(
            heard.event, firing_id, heard.events, schema, heard.payloads, heard.aggregate
        )
        if self.spec.target_type == "shared":
            return with_tenant(checked, firing_id.rpartition("-")[0])
        return checked

    def input_for(
        self,
        events: Sequence[JsonObject],
        firing_id: str,
        aggregate: float | None = None,
        *,
        lists_payloads: bool = False,
    ) -> Checked:
        """For a firing that is mapped again: from its one event, or from all of its batch."""
        each = [self.alone(event, position.arrival(place_of(event))) for event in events]
        last, _ = each[-1]
        if self.spec.debounce:
            for heard, errors in each:
                if heard.events is None:
                    return Checked(None, str(errors[-1]))
        last.events = [item for heard, _ in each for item in heard.events or [heard.event]]
        if last.payloads or (lists_payloads and self.input.sends_payload):
            last.payloads = list(map(payload_of, events))
        last.aggregate = last.aggregate if aggregate is None else aggregate
        return self.input_of(last, firing_id)

    def fire_dead(self, batch: Heard, decisions: Decisions, reason: str) -> None:
        """For a batch that cannot go on. Its events were held, so they are kept for a retry."""
        firing_id = decisions.firing_id(self.identity, batch.cause)
        checked = self.input_of(batch, firing_id)
        firing = self.firing(firing_id, batch, checked._replace(problem=checked.problem or reason))
        firing.record.bad_input = bool(checked.problem)
        self._add(firing, batch, decisions)

    def fire(self, heard: Heard, decisions: Decisions) -> None:
        if not self.target.is_active:
            heard.was_refused = True
            decisions.give_verdict(
                heard, "inactive", f"the target {self.spec.target_name} is not active"
            )
            return
        firing_id = decisions.firing_id(self.identity, heard.cause)
        checked = self.input_of(heard, firing_id)
        is_delayed = heard.not_before is not None and heard.not_before > heard.at
        if is_delayed or (self.spec.concurrency and self.spec.concurrency.excess == "queue"):
            decisions.check_bytes()
        firing = self.firing(firing_id, heard, checked)
        if not (self.is_active or heard.is_paused):
            # It came before the pause, which the late position of an own event would not tell.
            firing.record.arrival = heard.place
        self._add(firing, heard, decisions)
        if is_delayed and heard.not_before and not checked.problem:
            decisions.verdicts[-1].note = f"the firing is due at {rfc3339(heard.not_before)}"

    def _add(self, firing: NewFiring, heard: Heard, decisions: Decisions) -> None:
        record, text = firing
        count_firing(heard, decisions)
        decisions.firings.append(firing)
        decisions.bytes_written += len(text or "")
        decisions.give_verdict(heard, "fired", record.error or "", record.id)

    def firing(self, firing_id: str, heard: Heard, checked: Checked) -> NewFiring:
        target_type = self.target.type or self.spec.target_type
        firing = new_firing(self.spec, self.version, target_type, firing_id, heard, checked)
        firing.record.is_trusted = self._is_trusted
        return firing


def _input_size(
    builder: InputBuilder,
    schema: Schema | None,
    event: JsonObject,
    events: list[Json],
    payloads: list[Json] | None,
) -> int:
    checked = builder.build(event, _LONGEST_FIRING_ID, events, schema, payloads)
    return 2 * MAX_INPUT_BYTES if checked == TOO_LARGE else len((checked.text or "").encode())


def _own_events(spec: Trigger, mistakes: Mistakes) -> Channel | None:
    """A schedule, a deadman or a join fires on the events that it emits, and on no others."""
    kinds = [kind for field, kind in _WATCHERS.items() if getattr(spec, field)]
    if not (kinds and (own_type := spec.own_event_type)):
        if spec.event_type is None:
            mistakes.add("event_type", "is required: an event type, 'family.*' or '*'")
        return None
    first, *others = kinds
    for other in others:
        mistakes.add(other.field, f"a trigger cannot have {first.field} as well")
    if spec.webhook:
        mistakes.add("webhook", f"a trigger with {first.field} cannot have one")
    if spec.event_type not in (own_type, [own_type]):
        mistakes.add("event_type", f"must be {own_type}, or left out")
    return Channel(TypePatterns(own_type), first.source, TypePatterns(spec.name))


def _stand_in(spec: Trigger) -> Channel | None:
    """For a missing `event_type`, so that the matcher's other fields are still checked."""
    return Channel(TypePatterns("*")) if spec.event_type is None else None
