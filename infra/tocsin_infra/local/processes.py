"""Child processes that cannot outlive their parent."""

import os
import signal
import subprocess
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

Process = subprocess.Popen[bytes]
OnLine = Callable[[str], None]


@contextmanager
def process_group() -> Iterator[int]:
    """A process group that is killed when the block ends, or when this process does.

    A process that gets `kill -9` runs no clean-up, but the kernel closes its pipes. The group's
    leader waits for just that, so the guarantee covers Redis and grandchildren as well.
    """
    leader = subprocess.Popen(
        ["/bin/sh", "-c", "read -r _; kill -s KILL 0"], stdin=subprocess.PIPE, process_group=0
    )
    with leader:
        try:
            yield leader.pid
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(leader.pid, signal.SIGKILL)


@dataclass(frozen=True)
class Launcher:
    """Starts processes in one group (by default this process's), and passes on their output."""

    environment: Mapping[str, str]
    on_line: OnLine
    group: int | None = None

    def start(
        self, command: Sequence[str], *, files: Sequence[int] = (), directory: Path | None = None
    ) -> "Child":
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            pass_fds=files,
            cwd=directory,
            env=self.environment,
            process_group=self.group,
        )
        reader = threading.Thread(target=self._pass_on, args=[process.stdout], daemon=True)
        reader.start()
        return Child(process, reader)

    def _pass_on(self, output: IO[bytes]) -> None:
        with output:
            for line in output:
                self.on_line(line.decode(errors="replace").rstrip("\r\n"))


@dataclass(frozen=True)
class Child:
    process: Process
    reader: threading.Thread

    @property
    def is_alive(self) -> bool:
        return self.process.poll() is None

    def end(self, grace_seconds: float = 0) -> None:
        """Kill it unless it exits in time, and wait for the last of its output."""
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(grace_seconds)
        self.process.kill()
        self.process.wait()
        self.reader.join(1)  # A grandchild may keep the pipe open.
