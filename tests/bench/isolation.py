"""Each benchmark has a process of its own, so that none pays for another's heap."""

from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context

from tocsin_functions.runtime import collect_garbage_seldom


def call_alone(benchmark: str, function: str, *arguments: object):
    # DuckDB would take a spawned process for an interactive one, and draw progress bars.
    with ProcessPoolExecutor(1, get_context("fork")) as process:
        return process.submit(_as_lambda_would, benchmark, function, *arguments).result()


def _as_lambda_would(benchmark: str, function: str, *arguments: object):
    module = import_module(f"tests.bench.{benchmark}")
    collect_garbage_seldom()
    return getattr(module, function)(*arguments)
