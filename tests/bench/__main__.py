"""`python -m tests.bench [NAME ...]` runs those benchmarks, or all of them."""

import argparse
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from tests.bench.figures import Figure, table
from tests.bench.isolation import call_alone

# A benchmark is any module here whose function `run` returns its figures. One whose ratio moves
# with the machine's speed has `sample` instead, to be called this often, and `figures` to sum up.
SAMPLES = {
    "aggregates": 6,
    "deciding": 12,
    "expressions": 6,
    "fairness": 20,
    "launching": 10,
    "peers": 8,
    "stories": 4,
    "tenants": 4,
}
MODULES = Path(__file__).parent.glob("*.py")
NAMES = sorted([*SAMPLES, *(path.stem for path in MODULES if "\ndef run(" in path.read_text())])


def announced(name: str, function: str):
    print(f"{name} ...", end=" ", file=sys.stderr, flush=True)
    began = time.monotonic()
    result = call_alone(name, function)
    print(f"{time.monotonic() - began:.0f} s", file=sys.stderr)
    return result


def spread(*lists: list[str]) -> list[str]:
    """Each list evenly over the whole, since a slow spell can last minutes and favour one side."""
    placed = (((at + 0.5) / len(names), name) for names in lists for at, name in enumerate(names))
    return [name for _, name in sorted(placed)]


def measure(names: list[str]) -> Iterator[tuple[str, list[Figure]]]:
    samples = {name: [] for name in names if name in SAMPLES}
    others = [name for name in names if name not in SAMPLES]
    for name in spread(others, *([name] * SAMPLES[name] for name in samples)):
        if name in samples:
            samples[name].append(announced(name, "sample"))
        else:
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
