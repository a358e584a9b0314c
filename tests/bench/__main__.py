"""`python -m tests.bench [NAME ...]` runs those benchmarks, or all of them."""

import argparse
import sys
import time
from pathlib import Path

from tests.bench.figures import table
from tests.bench.isolation import run_alone

# A benchmark is any module here that has a function `run`, which returns its figures.
NAMES = sorted(
    path.parent.name if path.stem == "__init__" else path.stem
    for path in Path(__file__).parent.rglob("*.py")
    if "\ndef run(" in path.read_text()
)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tests.bench")
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NAMES))
    names = parser.parse_args().names or NAMES
    if unknown := [name for name in names if name not in NAMES]:
        parser.error(f"there is no benchmark {unknown[0]}; choose from {', '.join(NAMES)}")

    figures = []
    try:
        for name in names:
            print(f"{name} ...", end=" ", file=sys.stderr, flush=True)
            began = time.monotonic()
            figures += run_alone(name)
            print(f"{time.monotonic() - began:.0f} s", file=sys.stderr)
    finally:
        print(table(figures))
    return int(any(figure.result == "MISSED" for figure in figures))


if __name__ == "__main__":
    sys.exit(main())
