"""Each benchmark has a process of its own, so that none pays for another's heap."""

from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context

from tests.bench.figures import Figure
from tocsin_functions.runtime import collect_garbage_seldom


def run_alone(name: str) -> list[Figure]:
    # DuckDB would take a spawned process for an interactive one, and draw progress bars.
    with ProcessPoolExecutor(1, get_context("fork")) as process:
        return process.submit(_as_a_function_would, name).result()


def _as_a_function_would(name: str) -> list[Figure]:
    benchmark = import_module(f"tests.bench.{name}")
    collect_garbage_seldom()
    return benchmark.run()
