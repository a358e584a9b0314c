"""A Prefect server with one automation, which makes a flow run for each order."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

from tests.bench.orders import TYPE, order
from tests.bench.postgres import postgres
from tests.bench.processes import ROOT, running
from tests.bench.shop import Shop
from tests.bench.web import Client
from tests.support.dev import until
from tests.support.redis_server import free_port

ENVIRONMENT = ROOT / ".tools" / "prefect"
PINS = Path(__file__).with_name("prefect-pins.txt")
SETTINGS = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_SERVER_UI_ENABLED": "false",
    "PREFECT_SERVER_LOGGING_LEVEL": "WARNING",
}
PAGE = 200


class PrefectShop(Shop):
    """A run counts as started once it is created. No worker has to pick it up."""

    def __init__(self, client: Client):
        super().__init__(client)
        flow = client.request("POST", "/api/flows/", {"name": "work"})
        deployment = {"name": "work", "flow_id": flow["id"], "enforce_parameter_schema": False}
        action = {
            "type": "run-deployment",
            "source": "selected",
            "deployment_id": client.request("POST", "/api/deployments/", deployment)["id"],
            "parameters": {name: f"{{{{ event.payload.{name} }}}}" for name in ("order", "total")},
        }
        trigger = {
            "type": "event",
            "expect": [TYPE],
            "match": {"account": "account-0"},
            "posture": "Reactive",
            "threshold": 1,
            "within": 0,
        }
        automation = {"name": "orders", "trigger": trigger, "actions": [action]}
        client.request("POST", "/api/automations/", automation)
        # It is loaded in the background, nothing says when, and earlier events are not matched.
        time.sleep(2)

    def place(self, numbers: list[int]) -> None:
        self._client.request("POST", "/api/events", [_event(number) for number in numbers])

    def start_times(self, numbers: list[int]) -> list[float]:
        give_up = time.monotonic() + 120
        while (count := self._client.request("POST", "/api/flow_runs/count", {})) <= numbers[-1]:
            assert time.monotonic() < give_up, f"only {count} of {numbers[-1] + 1} runs were made"
            time.sleep(0.5)  # Seldom, since counting takes the server's time.
        to_monotonic, times = time.monotonic() - time.time(), {}
        for offset in range(0, count, PAGE):
            page = {"offset": offset, "limit": PAGE, "sort": "ID_DESC"}
            for run in self._client.request("POST", "/api/flow_runs/filter", page):
                created = datetime.fromisoformat(run["created"]).timestamp()
                times[int(run["parameters"]["order"])] = created + to_monotonic
        return [times[number] for number in numbers]


def _event(number: int) -> dict:
    data = order(number)["data"]
    return {
        "id": str(uuid4()),
        "event": TYPE,
        "occurred": datetime.now(UTC).isoformat(),
        "resource": {"prefect.resource.id": f"order.{number}", "account": data["account"]},
        "payload": data,
    }


def _install() -> None:
    uv = [str(Path(sys.executable).with_name("uv")), "--quiet"]
    subprocess.check_call([*uv, "venv", "--allow-existing", "-p", sys.executable, ENVIRONMENT])
    subprocess.check_call([*uv, "pip", "sync", "--compile-bytecode", "-p", ENVIRONMENT, PINS])


def _is_up(client: Client) -> bool:
    try:
        return client.request("GET", "/api/health")
    except ConnectionError:
        client.disconnect()
        return False


@contextmanager
def open_prefect_shop() -> Iterator[PrefectShop]:
    _install()
    port = free_port()
    command = [ENVIRONMENT / "bin" / "prefect", "server", "start", "--host", "127.0.0.1"]
    command += ["--port", port, "--analytics-off", "--keep-alive-timeout", 600]
    with (
        postgres() as database,
        tempfile.TemporaryDirectory() as home,
        Client(f"http://127.0.0.1:{port}") as client,
    ):
        # Nothing is inherited, so no profile or key of the developer's can apply.
        settings = SETTINGS | {"HOME": home, "PREFECT_HOME": home, "PATH": os.defpath}
        settings["PREFECT_SERVER_DATABASE_CONNECTION_URL"] = database
        with running(command, cwd=home, env=settings, stdout=subprocess.DEVNULL):
            until(lambda: _is_up(client), 180)
            shop = PrefectShop(client)
            shop.warm_up()
            yield shop
