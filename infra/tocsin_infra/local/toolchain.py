"""Programs that only `make` needs: `python -m tocsin_infra.local.toolchain redis|node|chromium`."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from tocsin_infra.local.conda import install_package
from tocsin_infra.local.errors import StartupError
from tocsin_infra.local.redis_server import find_server

OLDEST_NODE = 20
BROWSERS = ("chromium", "chromium-browser", "google-chrome")


def provide_node() -> None:
    """CDK needs Node. One that is installed here is linked into the virtual environment's bin."""
    if node := shutil.which("node"):
        banner = subprocess.run([node, "--version"], capture_output=True, text=True).stdout
        version = re.match(r"v(\d+)\.", banner)
        if version and int(version[1]) >= OLDEST_NODE:
            return
    programs = install_package("nodejs", ">=22,<25")
    for name in ("node", "npm", "npx"):
        link = Path(sys.executable).with_name(name)
        link.unlink(missing_ok=True)
        link.symlink_to(programs / name)


def provide_chromium() -> None:
    if any(shutil.which(name) for name in BROWSERS):
        return
    if subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"]).returncode:
        raise StartupError(
            "Playwright cannot download Chromium, which the console's tests need. "
            "Install it with your package manager (apt-get install chromium)."
        )


PROVIDERS = {"redis": find_server, "node": provide_node, "chromium": provide_chromium}

if __name__ == "__main__":
    try:
        for program in sys.argv[1:]:
            PROVIDERS[program]()
    except StartupError as error:
        sys.exit(str(error))
