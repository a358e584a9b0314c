"""Measuring sides in many short rounds, so that a slow spell of the machine falls on all of them.

A ratio is worked out within each round, and the figure is the median of those.
"""

import gc
import math
import time
from collections.abc import Callable, Sequence
from itertools import chain
from statistics import median
from typing import NamedTuple, Self


class Estimate(NamedTuple):
    """A median, and an interval that holds the true one 19 times in 20 (given six samples)."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, samples: Sequence[float]) -> Self:
        """The sign test's interval, which assumes nothing about how the samples are spread."""
        ordered, count = sorted(samples), len(samples)
        left_out = 0
        while sum(math.comb(count, k) for k in range(left_out + 2)) <= 0.025 * 2**count:
            left_out += 1
        return cls(median(ordered), ordered[left_out], ordered[-1 - left_out])


def alternate(rounds: int, *sides: Callable[[], float], warm_up: bool = True) -> list[list[float]]:
    """Each side's samples. Every other round goes backwards, so no side always follows another.

    A first round, to fill the caches, is not counted.
    """
    samples = [[] for _ in sides]
    for number in range(rounds + warm_up):
        for side, of_side in list(zip(sides, samples, strict=True))[:: -1 if number % 2 else 1]:
            of_side.append(side())
    return [of_side[warm_up:] for of_side in samples]


def pooled(samples: Sequence[list[list[float]]]) -> list[list[float]]:
    """What several calls of `alternate` gave, as if it were one call."""
    return [list(chain(*of_side)) for of_side in zip(*samples, strict=True)]


def ratio(samples: Sequence[float], beside: Sequence[float]) -> Estimate:
    return Estimate.of([one / other for one, other in zip(samples, beside, strict=True)])


def seconds(work: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> float:
    gc.collect(1)  # A full collection can take longer than the round.
    began = clock()
    work()
    return clock() - began
