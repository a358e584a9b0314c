"""Calls to AWS, each tried once, with failures sorted by what to do next."""

import threading
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple, Self

from tocsin.targets.failure import Kind, TargetError

KEPT_CONNECTIONS = 64
"""For each service and region: as many as one workflow may use at once."""
# Longer than any call, and shorter than AWS or NAT leaves an idle connection open.
_IDLE_SECONDS = 30

_ENDED = ("SUCCEEDED", "FAILED", "TIMED_OUT", "ABORTED")
_ERRORS_OF_ANY_SERVICE: dict[str, Kind] = {
    "ThrottlingException": "throttled",
    "AccessDenied": "denied",
    "AccessDeniedException": "denied",
    "ValidationException": "permanent",
}


class Place(NamedTuple):
    """Where a call goes. The service is named as boto3 names it."""

    service: str
    region: str

    @classmethod
    def of(cls, arn: str) -> Self:
        _, _, service, region, _ = arn.split(":", 4)
        return cls("stepfunctions" if service == "states" else service, region)


class Ending(NamedTuple):
    execution_arn: str
    status: str
    output: str | None = None
    error: str | None = None
    cause: str | None = None

    @classmethod
    def of(cls, execution: Mapping[str, Any]) -> Self | None:
        """From `DescribeExecution` or a status event, which share these fields."""
        if execution.get("status") not in _ENDED:
            return None
        details = (execution.get(name) for name in ("output", "error", "cause"))
        return cls(execution["executionArn"], execution["status"], *details)


def _real_client(service: str, region: str, **options: Any) -> Any:
    from tocsin.targets.clients import new_client

    return new_client(service, region, KEPT_CONNECTIONS, **options)


class Aws:
    def __init__(self, make_client: Callable[[str, str], Any] = _real_client) -> None:
        self._make_client = make_client
        self._clients: dict[Place, Any] = {}
        self._used_at: dict[Place, float] = {}
        self._lock = threading.Lock()

    @classmethod
    def for_waking(cls) -> Self:
        """A sender has to wait for that call, and it may be lost.

        With the sender's trace, all that the dispatcher then did would count towards one loop, and
        Lambda stops a function that a trace has passed through about 16 times.
        """
        return cls(partial(_real_client, seconds=1, untraced="lambda.Invoke"))

    def call(
        self, place: Place, operation: str, errors: Mapping[str, Kind], **parameters: Any
    ) -> Any:
        """`errors` sorts the service's own error codes. Raises `TargetError`."""
        from botocore import exceptions

        try:
            return getattr(self._client(place), operation)(**parameters)
        except exceptions.ClientError as error:
            details = error.response.get("Error", {})
            status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 500)
            code, message = details.get("Code", ""), details.get("Message", "")
            kind = kind_of(code, errors)
            raise TargetError(code, message, was_refused=status < 500, kind=kind) from error
        except exceptions.BotoCoreError as error:
            never_sent = exceptions.EndpointConnectionError | exceptions.ConnectTimeoutError
            was_refused = isinstance(error, never_sent | exceptions.NoCredentialsError)
            raise TargetError(type(error).__name__, str(error), was_refused=was_refused) from error

    def _client(self, place: Place) -> Any:
        with self._lock:
            self._close_idle_connections()
            if place not in self._clients:
                self._clients[place] = self._make_client(*place)
            self._used_at[place] = time.time()
            return self._clients[place]

    def _close_idle_connections(self) -> None:
        """A frozen function does not hear that a connection was cut, and would lose a call on it.

        A closed client opens new ones when it is next used.
        """
        for place, used_at in list(self._used_at.items()):
            if time.time() - used_at > _IDLE_SECONDS:
                self._clients[place].close()
                del self._used_at[place]


def kind_of(code: str, errors: Mapping[str, Kind]) -> Kind:
    return errors.get(code) or _ERRORS_OF_ANY_SERVICE.get(code, "passing")
