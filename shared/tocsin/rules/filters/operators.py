"""EventBridge's operators. Each checks its operand and returns a test of one plain value."""

import ipaddress
import operator
import re
from collections.abc import Callable

from tocsin.model.json import Json
from tocsin.rules.excerpt import excerpt

Test = Callable[[Json], bool]

MAX_WILDCARD_STARS = 5
_LONGEST_ADDRESS = 45

_COMPARISONS: dict[str, Callable[[float, float], bool]] = {
    "=": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def one_of(values: list[Json]) -> Test:
    # Python takes True for 1 and False for 0, so booleans are kept apart.
    booleans = frozenset(value for value in values if type(value) is bool)
    others = frozenset(value for value in values if type(value) is not bool)
    return lambda value: value in (booleans if type(value) is bool else others)


def _is_number(value: Json) -> bool:
    return type(value) is int or type(value) is float


def _text(name: str, operand: Json) -> str:
    if not isinstance(operand, str):
        raise ValueError(f"{name} takes a string, not {excerpt(operand)}")
    return operand


def _affix(name: str, has: Callable[[str, str], bool]) -> Callable[[Json], Test]:
    def compile_affix(operand: Json) -> Test:
        if isinstance(operand, dict) and list(operand) == ["equals-ignore-case"]:
            folded = _text("equals-ignore-case", operand["equals-ignore-case"]).casefold()
            return lambda value: type(value) is str and has(value.casefold(), folded)
        affix = _text(name, operand)
        return lambda value: type(value) is str and has(value, affix)

    return compile_affix


def _equals_ignore_case(operand: Json) -> Test:
    folded = _text("equals-ignore-case", operand).casefold()
    return lambda value: type(value) is str and value.casefold() == folded


def _wildcard(operand: Json) -> Test:
    pieces = _between_stars(_text("wildcard", operand))
    if len(pieces) == 1:
        return one_of(pieces)
    first, *middle, last = pieces

    def test(value: Json) -> bool:
        if type(value) is not str or not value.startswith(first) or not value.endswith(last):
            return False
        # The earliest place for each piece leaves most room for the rest: no need to go back.
        position, end = len(first), len(value) - len(last)
        for piece in middle:
            position = value.find(piece, position, end)
            if position < 0:
                return False
            position += len(piece)
        return position <= end

    return test


def _between_stars(wildcard: str) -> list[str]:
    pieces = [""]
    for token in re.findall(r"\\.?|\*+|[^\\*]+", wildcard, re.DOTALL):
        if token == "*":
            pieces.append("")
        elif token.startswith("*"):
            raise ValueError("a wildcard cannot have two stars in a row; one matches any text")
        elif token.startswith("\\") and token not in ("\\*", "\\\\"):
            raise ValueError("a backslash in a wildcard must come before a star or a backslash")
        else:
            pieces[-1] += token.removeprefix("\\")
    if len(pieces) - 1 > MAX_WILDCARD_STARS:
        raise ValueError(f"a wildcard has at most {MAX_WILDCARD_STARS} stars")
    return pieces


def _numeric(operand: Json) -> Test:
    match operand:
        case [str(sign), bound] if sign in _COMPARISONS and _is_number(bound):
            compare = _COMPARISONS[sign]
            return lambda value: type(value) in (int, float) and compare(value, bound)
        case [">" | ">=" as lower, low, "<" | "<=" as upper, high] if all(
            map(_is_number, (low, high))
        ):
            if low >= high:
                raise ValueError(f"the bottom of a numeric range, {low}, must be below its top")
            above, below = _COMPARISONS[lower], _COMPARISONS[upper]
            return lambda value: _is_number(value) and above(value, low) and below(value, high)
    raise ValueError(
        'numeric takes one of = < <= > >= and a number, as in [">", 0], or a range with its '
        f'bottom first, as in [">=", 10, "<", 50]; not {excerpt(operand)}'
    )


def _cidr(operand: Json) -> Test:
    complaint = f"cidr takes a block such as 10.0.0.0/24 or 2001:db8::/32, not {excerpt(operand)}"
    if not isinstance(operand, str) or not operand.partition("/")[2].isdecimal():
        raise ValueError(complaint)
    try:
        network = ipaddress.ip_network(operand, strict=False)
    except ValueError:
        raise ValueError(complaint) from None

    def test(value: Json) -> bool:
        if type(value) is not str or len(value) > _LONGEST_ADDRESS:
            return False
        try:
            return ipaddress.ip_address(value) in network
        except ValueError:
            return False

    return test


def _anything_but(operand: Json) -> Test:
    if isinstance(operand, dict):
        tests = _excluded_by_operator(operand)
        return lambda value: not any(test(value) for test in tests)
    values = operand if isinstance(operand, list) else [operand]
    if not values or not (all(map(_is_number, values)) or all(type(v) is str for v in values)):
        raise ValueError(
            "anything-but takes a string, a number, or a list of strings or of numbers, "
            f"not {excerpt(operand)}"
        )
    excluded = one_of(values)
    return lambda value: not excluded(value)


def _excluded_by_operator(operand: dict[str, Json]) -> list[Test]:
    allowed = ("prefix", "suffix", "equals-ignore-case", "wildcard")
    if len(operand) != 1 or next(iter(operand)) not in allowed:
        raise ValueError(f"anything-but takes one of {', '.join(allowed)}, not {excerpt(operand)}")
    [(name, given)] = operand.items()
    texts = [_text(name, item) for item in (given if isinstance(given, list) else [given])]
    if not texts or (name in ("prefix", "suffix") and "" in texts):
        raise ValueError(f"anything-but cannot take an empty {name}")
    return [OPERATORS[name](text) for text in texts]


def weight(name: str, operand: Json) -> int:
    """Roughly how many simple comparisons the operator costs for each value."""
    if name == "anything-but" and isinstance(operand, dict):
        return sum(len(given) if isinstance(given, list) else 1 for given in operand.values())
    return 10 if name == "cidr" else 1


OPERATORS: dict[str, Callable[[Json], Test]] = {
    "prefix": _affix("prefix", str.startswith),
    "suffix": _affix("suffix", str.endswith),
    "equals-ignore-case": _equals_ignore_case,
    "wildcard": _wildcard,
    "anything-but": _anything_but,
    "numeric": _numeric,
    "cidr": _cidr,
}
