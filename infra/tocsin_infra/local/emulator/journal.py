"""What AWS would remember while `dev` is down: executions, and invocations not yet run.

Without it, a start that is retried after a crash would run its workflow a second time.
"""

import sqlite3
import threading
import time
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

from tocsin_infra.local.runtime import ACCOUNT, REGION

STATES = f"arn:aws:states:{REGION}:{ACCOUNT}"
KEPT_SECONDS = 90 * 24 * 3600
SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS executions (
    machine TEXT, name TEXT, input TEXT, started REAL,
    stopped REAL, status TEXT, output TEXT, error TEXT, cause TEXT,
    PRIMARY KEY (machine, name)
);
CREATE TABLE IF NOT EXISTS invocations (id INTEGER PRIMARY KEY, function TEXT, event TEXT);
"""


@dataclass(frozen=True)
class Ending:
    status: str
    output: str | None = None
    error: str | None = None
    cause: str | None = None


@dataclass(frozen=True)
class Execution:
    machine: str
    name: str
    input: str
    started: float
    stopped: float | None = None
    status: str = "RUNNING"
    output: str | None = None
    error: str | None = None
    cause: str | None = None

    @property
    def arn(self) -> str:
        return f"{STATES}:execution:{self.machine}:{self.name}"

    @property
    def machine_arn(self) -> str:
        return f"{STATES}:stateMachine:{self.machine}"


class Journal:
    def __init__(self, file: Path) -> None:
        self._lock = threading.Lock()
        self._database = sqlite3.connect(file, isolation_level=None, check_same_thread=False)
        self._database.executescript(SCHEMA)
        self._run("DELETE FROM executions WHERE stopped < ?", time.time() - KEPT_SECONDS)

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def begin(self, execution: Execution) -> bool:
        """False if the name is taken."""
        statement = "INSERT OR IGNORE INTO executions VALUES (?,?,?,?,?,?,?,?,?) RETURNING 1"
        return bool(self._run(statement, *astuple(execution)))

    def end(self, execution: Execution, ending: Ending) -> Execution | None:
        """None if it has ended before."""
        rows = self._run(
            "UPDATE executions SET stopped = ?, status = ?, output = ?, error = ?, cause = ? "
            "WHERE machine = ? AND name = ? AND stopped IS NULL RETURNING *",
            time.time(),
            *astuple(ending),
            execution.machine,
            execution.name,
        )
        return Execution(*rows[0]) if rows else None

    def find(self, machine: str, name: str) -> Execution | None:
        rows = self._run("SELECT * FROM executions WHERE machine = ? AND name = ?", machine, name)
        return Execution(*rows[0]) if rows else None

    def running(self) -> list[Execution]:
        return [
            Execution(*row) for row in self._run("SELECT * FROM executions WHERE stopped IS NULL")
        ]

    def queue_invocation(self, function: str, event: str) -> int:
        statement = "INSERT INTO invocations (function, event) VALUES (?, ?) RETURNING id"
        return int(self._run(statement, function, event)[0][0])

    def forget_invocation(self, number: int) -> None:
        self._run("DELETE FROM invocations WHERE id = ?", number)

    def queued_invocations(self) -> list[tuple[int, str, str]]:
        return self._run("SELECT id, function, event FROM invocations ORDER BY id")

    def _run(self, statement: str, *values: object) -> list[Any]:
        with self._lock:
            return self._database.execute(statement, values).fetchall()
