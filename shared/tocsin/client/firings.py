"""Reading firings, and following one to its end."""

from collections.abc import Iterator

from tocsin.client.connection import Connection, read, segment
from tocsin.client.paging import log
from tocsin.model.base import LogPage
from tocsin.model.firing import BulkCancelResult, BulkRetryResult, Firing, Status

PATH = "/api/admin/firings"
OPEN: tuple[Status, ...] = ("queued", "started")


class Firings:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def recent(
        self,
        *,
        trigger: str | None = None,
        target: str | None = None,
        status: Status | None = None,
        limit: int | None = None,
    ) -> Iterator[Firing]:
        """Newest first."""
        query = {"trigger": trigger, "target": target, "status": status}
        return log(self._connection, PATH, LogPage[Firing], query, limit)

    def get(self, firing_id: str) -> Firing:
        return read(self._connection.send("GET", f"{PATH}/{segment(firing_id)}"), Firing)

    def wait(self, firing_id: str, timeout: float | None = None) -> Firing:
        """The firing once it has ended, or as it stands after about `timeout` seconds."""
        waited, pause = 0.0, 0.1
        while True:
            firing = self.get(firing_id)
            if firing.status not in OPEN or (timeout is not None and waited >= timeout):
                return firing
            self._connection.sleep(pause if timeout is None else min(pause, timeout - waited))
            waited, pause = waited + pause, min(1.5 * pause, 2.0)

    def retry(self, firing_id: str) -> Firing:
        return self._act(firing_id, "retry")

    def cancel(self, firing_id: str) -> Firing:
        return self._act(firing_id, "cancel")

    def retry_dead(self, trigger: str) -> BulkRetryResult:
        response = self._connection.send("POST", f"{PATH}/retry", {"trigger": trigger})
        return read(response, BulkRetryResult)

    def cancel_dead(self, trigger: str) -> BulkCancelResult:
        response = self._connection.send("POST", f"{PATH}/cancel", {"trigger": trigger})
        return read(response, BulkCancelResult)

    def _act(self, firing_id: str, action: str) -> Firing:
        path = f"{PATH}/{segment(firing_id)}/{action}"
        return read(self._connection.send("POST", path, {}), Firing)
