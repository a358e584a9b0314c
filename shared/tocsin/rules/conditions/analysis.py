"""Working out, from a condition's syntax, what it reads of an event and what that may cost."""

from dataclasses import dataclass, replace

from tocsin.rules.conditions import functions
from tocsin.rules.conditions.cost import AN_OPERATION, VALUE_SIZE, Cost, Slot
from tocsin.rules.conditions.needs import Need
from tocsin.rules.conditions.syntax import Call, Collection, Constant, Loop, Name, Node, Select

_MAX_NESTED_LOOPS = 3
_COMPILING_AN_INSTRUCTION = 1000
_A_REGEX_STEP = 20
_QUOTING_A_KEY = 16


@dataclass(frozen=True, eq=False)
class _Round:
    """A loop that the expression at hand is inside."""

    count: Slot
    within: frozenset["_Round"]
    """The outer loops whose turns `count` already adds up."""


@dataclass(frozen=True)
class _Value:
    """What is known of an expression's value."""

    sizes: tuple[tuple[Slot, frozenset[_Round]], ...] = ()
    """Together they bound its size. Each already adds up the turns of the loops beside it."""
    need: Need | None = None
    """Set if it is a part of the event as it stands."""
    length: Slot | None = None
    """Set if it is a list that is written out."""


@dataclass(frozen=True)
class _Scope:
    names: dict[str, _Value]
    rounds: frozenset[_Round] = frozenset()


class Analysis:
    """Raises `ValueError` for a condition whose cost cannot be bounded."""

    def __init__(self, syntax: Node) -> None:
        self.sizes: list[int] = []
        self.cost = Cost()
        self.reads_now = False
        self.root = self._new_need()
        self._envelope = _part(self.root, frozenset())
        self._visit(syntax, _Scope({}))

    def _visit(self, node: Node, scope: _Scope) -> _Value:
        match node:
            case Constant(value):
                text = value.encode() if isinstance(value, str) else value
                return self._fixed(len(text) if isinstance(text, bytes) else 0)
            case Name(name):
                return scope.names.get(name) or self._variable(name)
            case Collection(members):
                self._charge(AN_OPERATION + VALUE_SIZE * len(members), scope)
                joined = _join([self._fixed(0), *(self._use(each, scope) for each in members)])
                return replace(joined, length=self._new_slot(len(members)))
            case Loop():
                return self._loop(node, scope)
            case Select(operand, field, is_presence_test):
                self._charge(AN_OPERATION, scope)
                found = self._key(self._visit(operand, scope), field)
                if is_presence_test and found.need:
                    found.need.optional = True
                return self._fixed(0) if is_presence_test else found
            case Call():
                self._charge(AN_OPERATION, scope)
                return self._call(node, scope)

    def _use(self, node: Node, scope: _Scope) -> _Value:
        """Visit an expression of whose value any part may be read."""
        value = self._visit(node, scope)
        if value.need:
            value.need.whole = True
        return value

    def _variable(self, name: str) -> _Value:
        if name.startswith("."):
            raise ValueError(f"write {name[1:]} without the dot before it")
        if name == "envelope":
            return self._envelope
        if name in ("data", "event"):
            return self._key(self._envelope, "data")
        self.reads_now |= name == "now"
        return self._fixed(0)

    def _call(self, call: Call, scope: _Scope) -> _Value:
        match call:
            case Call("_[_]", [operand, Constant(str(key))]):
                self._charge(len(key), scope)
                return self._key(self._visit(operand, scope), key)
            case Call("_[_]", [operand, Constant(int(index))]):
                return self._items(self._visit(operand, scope), first=index + 1)
            case Call("size", [operand]):
                operands = [self._visit(operand, scope)]
                if operands[0].need:
                    operands[0].need.counted = True
            case _:
                operands = [self._use(operand, scope) for operand in call.operands]
        weight = functions.GROWING.get(call.function, functions.SHRINKING.get(call.function))
        if weight is None:
            raise ValueError(f"{call.function}() is not available in conditions")
        self._charge_for(_join(operands), weight, scope)
        if call.function == "contains":
            self._charge_for_search(operands[0], operands[-1], scope)
        elif call.function == "matches":
            self._charge_for_regex(operands[0], functions.literal_operand(call, "pattern"), scope)
        elif call.function == "_[_]":
            # If the key is missing, the error holds an escaped copy of it.
            self._charge_for(operands[-1], _QUOTING_A_KEY, scope)
        elif call.function in functions.CLOCK_READINGS and len(operands) > 1:
            functions.check_zone(call)
        return _join(operands) if call.function in functions.GROWING else self._fixed(0)

    def _loop(self, loop: Loop, scope: _Scope) -> _Value:
        if len(scope.rounds) == _MAX_NESTED_LOOPS:
            raise ValueError(f"loops can be nested {_MAX_NESTED_LOOPS} deep at most")
        over = self._visit(loop.over, scope)
        this = self._round(over)
        item = self._items(over, first=None)
        item = replace(item, sizes=tuple((slot, rounds | {this}) for slot, rounds in item.sizes))
        inside = _Scope({**scope.names, loop.variable: item}, scope.rounds | {this})
        if not isinstance(loop.start, Collection):
            self._visit(loop.step, inside)
            return self._fixed(0)
        match loop.step:
            case Call("_?_:_", [test, Call("_+_", [_, Collection([Name(kept)])]), _]) if (
                kept == loop.variable
            ):
                self._visit(test, inside)
                # Each item that `filter` keeps copies the list so far.
                self._charge(AN_OPERATION, inside)
                self._charge(VALUE_SIZE // 2, inside, this.count)
                return over
        raise ValueError("map() is not available in conditions: use exists(), all() or filter()")

    def _round(self, over: _Value) -> _Round:
        if over.need:
            return _Round(over.need.length, over.sizes[0][1])
        if over.length is not None:
            return _Round(over.length, frozenset())
        count = self._new_slot(0)
        self.cost.count_values(count, [slot for slot, _ in over.sizes])
        return _Round(count, frozenset())

    def _key(self, parent: _Value, key: str) -> _Value:
        if parent.need is None:
            return _Value(parent.sizes)
        if key not in parent.need.keys:
            parent.need.keys[key] = self._new_need()
        return _part(parent.need.keys[key], parent.sizes[0][1])

    def _items(self, parent: _Value, first: int | None) -> _Value:
        need = parent.need
        if need is None:
            return _Value(parent.sizes)
        need.items = need.items or self._new_need()
        if need.first_items is not None:
            need.first_items = first and max(first, need.first_items)
        return _part(need.items, parent.sizes[0][1])

    def _charge(self, weight: int, scope: _Scope, *factors: Slot) -> None:
        self.cost.add(weight, (*factors, *_counts(scope.rounds)))

    def _charge_for(self, value: _Value, weight: float, scope: _Scope, *factors: Slot) -> None:
        for slot, added_up in value.sizes if weight else ():
            self.cost.add(weight, (slot, *factors, *_counts(scope.rounds - added_up)))

    def _charge_for_search(self, text: _Value, sought: _Value, scope: _Scope) -> None:
        """At worst, most of what is sought is compared at each place in the text."""
        for slot, _ in sought.sizes:
            self._charge_for(text, 1 / 32, scope, slot)

    def _charge_for_regex(self, text: _Value, pattern: str, scope: _Scope) -> None:
        from tocsin.rules.regexes import Regex

        regex = Regex(pattern)
        # The library compiles the pattern anew for each call.
        self._charge(_COMPILING_AN_INSTRUCTION * (regex.instructions + len(pattern)), scope)
        self._charge_for(text, _A_REGEX_STEP * regex.steps_a_byte, scope)

    def _fixed(self, text_size: int) -> _Value:
        return _Value(((self._new_slot(VALUE_SIZE + text_size), frozenset()),))

    def _new_need(self) -> Need:
        return Need(size=self._new_slot(0), length=self._new_slot(0))

    def _new_slot(self, size: int) -> Slot:
        self.sizes.append(size)
        return len(self.sizes) - 1


def _part(need: Need, added_up: frozenset[_Round]) -> _Value:
    return _Value(((need.size, added_up),), need)


def _join(values: list[_Value]) -> _Value:
    return _Value(tuple(size for value in values for size in value.sizes))


def _counts(rounds: frozenset[_Round]) -> list[Slot]:
    """The slots whose product is how often something inside these loops runs."""
    return [each.count for each in rounds if not any(each in other.within for other in rounds)]
