"""Timing sides in turn, so that a slow spell of the machine falls on all of them."""

import gc
import time
from collections.abc import Callable
from statistics import median, quantiles


def seconds(work: Callable[[], object]) -> float:
    gc.collect()
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def medians(rounds: int, *sides: Callable[[], float], warm_up: bool = True) -> list[float]:
    """Each side measures itself. A first round, to fill the caches, is not counted."""
    samples = [[side() for side in sides] for _ in range(rounds + warm_up)]
    return [median(of_one_side) for of_one_side in zip(*samples[warm_up:], strict=True)]


def p99(samples: list[float]) -> float:
    return quantiles(samples, n=100, method="inclusive")[-1]
