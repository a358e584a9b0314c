"""Where the Redis server program comes from."""

import re
import shutil
import subprocess
from pathlib import Path

from tocsin_infra.local.conda import install_package

OLDEST_MAJOR_VERSION = 7


def find_server() -> Path:
    """Valkey or Redis 7+ from PATH; failing that, conda-forge's Valkey from the user's cache."""
    for name in ("valkey-server", "redis-server"):
        program = shutil.which(name)
        if program and _major_version(program) >= OLDEST_MAJOR_VERSION:
            return Path(program)
    return install_package("valkey-server", ">=8,<10") / "valkey-server"


def _major_version(program: str) -> int:
    banner = subprocess.run([program, "--version"], capture_output=True, text=True).stdout
    version = re.search(r"\bv=(\d+)\.", banner)
    return int(version[1]) if version else 0
