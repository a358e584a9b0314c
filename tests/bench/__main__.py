"""`python -m tests.bench [NAME ...]` runs those benchmarks, or all of them."""

import argparse
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from tests.bench.figures import Figure, table
from tests.bench.isolation import call_alone

SAMPLES = 12


def modules_with(function: str) -> set[str]:
    return {
        path.parent.name if path.stem == "__init__" else path.stem
        for path in Path(__file__).parent.rglob("*.py")
        if f"\ndef {function}(" in path.read_text()
    }


# A benchmark is any module here whose function `run` returns its figures. One that times several
# processes by the clock has `sample` instead, and `figures` to sum the samples up.
SAMPLED = modules_with("sample")
NAMES = sorted(modules_with("run") | SAMPLED)


def announced(name: str, function: str):
    print(f"{name} ...", end=" ", file=sys.stderr, flush=True)
    began = time.monotonic()
    result = call_alone(name, function)
    print(f"{time.monotonic() - began:.0f} s", file=sys.stderr)
    return result


def measure(names: list[str]) -> Iterator[tuple[str, list[Figure]]]:
    """Samples are spread over the run, since a slow spell can last minutes and favour one side."""
    samples = {name: [] for name in names if name in SAMPLED}
    others = [name for name in names if name not in SAMPLED]
    for number in range(SAMPLES):
        for name, taken in samples.items():
            taken.append(announced(name, "sample"))
        for name in others[number::SAMPLES]:
            yield name, announced(name, "run")
    for name, taken in samples.items():
        yield name, call_alone(name, "figures", taken)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tests.bench")
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NAMES))
    names = parser.parse_args().names or NAMES
    if unknown := [name for name in names if name not in NAMES]:
        parser.error(f"there is no benchmark {unknown[0]}; choose from {', '.join(NAMES)}")

    measured = {}
    try:
        for name, figures in measure(names):
            measured[name] = figures
    finally:
        figures = [figure for name in sorted(measured) for figure in measured[name]]
        print(table(figures))
    return int(any(figure.result == "MISSED" for figure in figures))


if __name__ == "__main__":
    sys.exit(main())
