"""The programs that Tocsin is measured beside. Each calls a receiver once for each order."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.bench.peers.postgres import postgres, postgres_programs
from tests.bench.processes import ROOT, module_running, running
from tests.bench.shop import Shop
from tests.bench.stand_in import stand_in
from tests.bench.web import Client
from tests.support.dev import until
from tests.support.redis_server import free_port
from tocsin_infra.local.conda import install_package

HERE = Path(__file__).parent
RESTATE, DBOS = ROOT / ".tools/restate", ROOT / ".tools/dbos"


def install() -> None:
    """All that needs the network."""
    postgres_programs()
    shutil.copytree(HERE / "restate", RESTATE, dirs_exist_ok=True)
    path = os.pathsep.join([str(_node().parent), os.environ["PATH"]])
    subprocess.check_call(
        ["npm", "install", "--silent"], cwd=RESTATE, env=os.environ | {"PATH": path}
    )
    uv = Path(sys.executable).with_name("uv")
    subprocess.check_call([uv, "venv", "-q", "--allow-existing", "-p", sys.executable, DBOS])
    subprocess.check_call([uv, "pip", "sync", "-q", "-p", DBOS, HERE / "dbos-pins.txt"])


def _node() -> Path:
    return install_package("nodejs", ">=22,<25") / "node"


def _await_port(port: int) -> None:
    def is_open():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    until(is_open, 120)


@contextmanager
def _shop(port: int, receiver, path_for=lambda events: ("/orders", events)) -> Iterator[Shop]:
    _await_port(port)
    with Client(f"http://127.0.0.1:{port}") as client:
        yield Shop(lambda events: client.request("POST", *path_for(events)), receiver)


@contextmanager
def relay() -> Iterator[Shop]:
    port = free_port()
    with (
        stand_in() as receiver,
        module_running("tests.bench.peers.relay", receiver.url, port),
        _shop(port, receiver) as shop,
    ):
        yield shop


@contextmanager
def dbos() -> Iterator[Shop]:
    port = free_port()
    with stand_in() as receiver, postgres() as database:
        command = [DBOS / "bin/python", "-P", HERE / "dbos_app.py", database, receiver.url, port]
        with running(command, env={}, stderr=subprocess.DEVNULL), _shop(port, receiver) as shop:
            yield shop


@contextmanager
def restate() -> Iterator[Shop]:
    """Only inside a namespace: it asks its makers for updates, and has no switch for that."""
    assert len(Path("/proc/self/net/route").read_text().splitlines()) <= 1, "it has a network"
    ingress, admin, node, service = (free_port() for _ in range(4))
    settings = {
        "RESTATE_DISABLE_TELEMETRY": "true",
        "RESTATE_LOG_FILTER": "warn",
        "RESTATE_LISTEN_MODE": "tcp",
        "RESTATE_BIND_ADDRESS": f"127.0.0.1:{node}",
        "RESTATE_ADVERTISED_ADDRESS": f"http://127.0.0.1:{node}",
        "RESTATE_INGRESS__BIND_ADDRESS": f"127.0.0.1:{ingress}",
        "RESTATE_ADMIN__BIND_ADDRESS": f"127.0.0.1:{admin}",
    }
    [server] = RESTATE.glob("node_modules/@restatedev/restate-server-*/bin/restate-server")

    def path_for(events):
        return ("/orders/placeAll/send", events) if events[1:] else ("/orders/place/send", *events)

    with (
        stand_in() as receiver,
        tempfile.TemporaryDirectory() as folder,
        running([server], cwd=folder, env=settings, stdout=subprocess.DEVNULL),
        running(
            [_node(), RESTATE / "service.js", service, receiver.url],
            env={"RESTATE_LOGGING": "WARN"},
            stderr=subprocess.DEVNULL,
        ),
    ):
        for port in (admin, service, ingress):
            _await_port(port)
        with Client(f"http://127.0.0.1:{admin}") as client:
            client.request("POST", "/deployments", {"uri": f"http://127.0.0.1:{service}"})
        with _shop(ingress, receiver, path_for) as shop:
            yield shop
