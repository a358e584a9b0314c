"""The Lambda runtime's version of Python. No other can write byte code that the runtime reads."""

import subprocess
from functools import cache
from pathlib import Path

from uv import find_uv_bin

from tocsin_infra.local.conda import install_package

PYTHON_VERSION = "3.14"


@cache
def runtime_python() -> Path:
    """One that is on this machine; failing that, conda-forge's, from the user's cache."""
    found = subprocess.run(
        [find_uv_bin(), "python", "find", "--no-project", f"cpython@{PYTHON_VERSION}"],
        capture_output=True,
        text=True,
    )
    if found.returncode == 0:
        return Path(found.stdout.strip())
    return install_package("python", f"={PYTHON_VERSION}") / "python"
