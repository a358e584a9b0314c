"""A condition's worst-case cost, as a polynomial in the sizes of what it reads.

A unit of cost is about a nanosecond at worst, and at most a byte of memory. A size counts the
bytes of text, and `VALUE_SIZE` for each value.
"""

from collections import defaultdict
from collections.abc import Iterable

MAX_COST = 10_000_000
TOO_COSTLY = "the values that the condition reads are too large for the work it does on them"

VALUE_SIZE = 48
COPYING_A_VALUE = 700
AN_OPERATION = 400

Slot = int
"""The place of one size or count in a list of them."""


class Cost:
    __slots__ = ("_counts", "_terms")

    def __init__(self) -> None:
        self._terms: dict[tuple[Slot, ...], float] = defaultdict(float)
        self._counts: dict[Slot, list[Slot]] = {}

    def count_values(self, count: Slot, sizes: list[Slot]) -> None:
        """Have `count` stand for the most values that fit in these sizes."""
        self._counts[count] = sizes

    def add(self, weight: float, factors: Iterable[Slot]) -> None:
        self._terms[tuple(sorted(factors))] += weight

    def at(self, sizes: list[int]) -> float:
        for count, parts in self._counts.items():
            sizes[count] = sum(sizes[slot] for slot in parts) // VALUE_SIZE
        total = 0.0
        for factors, term in self._terms.items():
            for slot in factors:
                term *= sizes[slot]
            total += term
        return total
