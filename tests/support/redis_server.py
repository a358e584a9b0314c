"""A real Redis server for a test, on a free loopback port."""

import socket
import subprocess
import time
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from tocsin_infra.local.redis_server import find_server

program = cache(find_server)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class RedisServer:
    """Keeps nothing over a restart, unless `options` hold `--appendonly yes`.

    With `cluster`, it is one node that holds every slot.
    """

    def __init__(self, directory: Path, *, cluster: bool = False, options: Sequence[str] = ()):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        self._directory = directory
        self._cluster = cluster
        self._options = list(options)
        self._process = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self) -> None:
        self._directory.mkdir(parents=True, exist_ok=True)
        command = [program(), "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        if self._cluster:
            command += ["--cluster-enabled", "yes", "--cluster-port", str(free_port())]
            command += ["--cluster-announce-ip", "127.0.0.1"]
        log = self._directory / "redis.log"
        with log.open("a") as output:
            self._process = subprocess.Popen(
                command + self._options, cwd=self._directory, stdout=output, stderr=output
            )
        give_up = time.monotonic() + 30
        while not self._is_ready():
            if self._process.poll() is not None or time.monotonic() > give_up:
                self.kill()
                raise RuntimeError(f"Redis did not start:\n{log.read_text()}")
            time.sleep(0.02)

    def kill(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()

    def stop(self) -> None:
        if self._process:
            self._process.terminate()
            try:
                self._process.wait(10)
            finally:
                self.kill()

    def _is_ready(self) -> bool:
        with redis.Redis("127.0.0.1", self.port, retry=Retry(NoBackoff(), 0)) as client:
            try:
                client.ping()
            except redis.AuthenticationError:
                return True
            except redis.ConnectionError:
                return False
            if not self._cluster:
                return True
            info = client.cluster("INFO")
            if int(info["cluster_slots_assigned"]) == 0:
                client.execute_command("CLUSTER", "ADDSLOTSRANGE", 0, 16383)
            return info["cluster_state"] == "ok"
