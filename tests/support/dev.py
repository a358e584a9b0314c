"""A real `tocsin dev` for a test."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

import httpx

TOCSIN = str(Path(sys.executable).with_name("tocsin"))


def until(condition, timeout: float = 30):
    """Poll until `condition()` is truthy, and return that value."""
    give_up = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > give_up:
            raise AssertionError(f"still {value!r} after {timeout} s")
        time.sleep(0.05)
    return value


def clean_environment(**settings: str) -> dict[str, str]:
    """This process's environment, without any Tocsin setting that the developer has exported."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("TOCSIN_", "WEBHOOK_SECRET"))
    }
    return inherited | settings


class Dev:
    """`with Dev(flags=["--workflows", path], environment={"WEBHOOK_SECRET": "s"}) as dev:`

    `client` is signed in as the operator. After `kill()` or `stop()`, `start()` brings it back on
    the same port and data.
    """

    def __init__(
        self,
        flags: Sequence[object] = (),
        environment: Mapping[str, str] | None = None,
        data: Path | None = None,
    ):
        self._folder = Path(tempfile.mkdtemp(prefix="tocsin-test-"))
        self._log = self._folder / "output"
        self._flags = [str(flag) for flag in flags]
        self._environment = clean_environment(**(environment or {}))
        self._clients = []
        self.data = data or self._folder / "data"
        self.port = 0
        self.process = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        for client in self._clients:
            client.close()
        self.stop()
        shutil.rmtree(self._folder, ignore_errors=True)

    @property
    def output(self) -> str:
        """All that it has printed since it was last started."""
        return self._log.read_text(errors="replace")

    def start(self) -> None:
        command = [TOCSIN, "dev", "--port", str(self.port), "--data", str(self.data), *self._flags]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log, env=self._environment)
        try:
            until(lambda: "Ctrl-C" in self.output or self.process.poll() is not None, 120)
            address = re.search(r"running at (http://127\.0\.0\.1:(\d+))", self.output)
            assert address, f"tocsin dev did not start:\n{self.output}"
        except BaseException:
            self.kill()
            raise
        self.url, self.port = address[1], int(address[2])
        self.key = (
            self._environment.get("TOCSIN_OPERATOR_KEY")
            or re.search(r"Operator key +(\S+)", self.output)[1]
        )
        self.client = self.client_for()

    def client_for(self, tenant: str | None = None) -> httpx.Client:
        """The operator's client for one tenant. It is closed with this object."""
        headers = {"Authorization": f"Bearer {self.key}"}
        if tenant:
            headers["X-Tenant-Id"] = tenant
        client = httpx.Client(base_url=self.url, headers=headers, timeout=60, trust_env=False)
        self._clients.append(client)
        return client

    def kill(self) -> None:
        """`kill -9` of the `dev` process alone."""
        self.process.kill()
        self.process.wait()

    def stop(self, number: int = signal.SIGTERM) -> int:
        """Returns the exit code."""
        self.process.send_signal(number)
        try:
            return self.process.wait(30)
        finally:
            self.kill()


def create_trigger(client: httpx.Client, name: str, event_type: str, target: str, **fields) -> None:
    trigger = {"name": name, "event_type": event_type, "target_name": target, **fields}
    response = client.post("/api/admin/triggers", json=trigger)
    assert response.status_code == 201, response.text


def emit(client: httpx.Client, event_type: str, data: object = None) -> str:
    """Returns the event's position."""
    response = client.post("/api/events", json={"type": event_type, "data": data or {}})
    assert response.status_code == 202, response.text
    return response.json()["position"]


def firings(client: httpx.Client, **filters: str) -> list[dict]:
    """Empty while the store is down."""
    response = client.get("/api/admin/firings", params={"limit": 500, **filters})
    return [] if response.status_code == 503 else response.raise_for_status().json()["items"]
