"""Programs that the machine lacks, installed from conda-forge into the user's cache."""

import asyncio
import fcntl
import os
import sys
from pathlib import Path

from tocsin_infra.local.errors import StartupError


def cache_directory() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tocsin"


def install_package(package: str, versions: str) -> Path:
    """Return the package's `bin` folder. Only the first call on a machine needs the network."""
    prefix = cache_directory() / package
    prefix.mkdir(parents=True, exist_ok=True)
    # Written last, so that an interrupted installation is done again.
    receipt = prefix / "installed"
    with prefix.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not receipt.exists() or receipt.read_text() != versions:
            print(f"Installing {package} from conda-forge into {prefix}", file=sys.stderr)
            try:
                asyncio.run(_install(package + versions, prefix))
            except Exception as error:  # rattler's errors share no base class.
                raise StartupError(
                    f"Cannot install {package} from conda-forge ({error}). "
                    "Install it yourself and put it on PATH."
                ) from error
            receipt.write_text(versions)
    return prefix / "bin"


async def _install(requirement: str, prefix: Path) -> None:
    from rattler import VirtualPackage, install, solve

    records = await solve(["conda-forge"], [requirement], virtual_packages=VirtualPackage.detect())
    await install(records, prefix, show_progress=False)
