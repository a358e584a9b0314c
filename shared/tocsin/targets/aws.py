"""Starting, watching and stopping things on AWS."""

import threading
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Self

from tocsin.targets.arns import execution_arn, type_of_arn
from tocsin.targets.failure import TargetError

CONNECTIONS = 64

_ENDED = ("SUCCEEDED", "FAILED", "TIMED_OUT", "ABORTED")


class Started(NamedTuple):
    execution_arn: str | None
    can_be_followed: bool
    """False for functions and Express workflows, of which AWS tells nothing more."""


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


def _boto3_client(service: str, region: str) -> Any:
    import boto3
    from botocore.config import Config

    config = Config(
        connect_timeout=3,
        read_timeout=10,
        # The outbox retries, and must know of every attempt that may have got through.
        retries={"mode": "standard", "total_max_attempts": 1},
        max_pool_connections=CONNECTIONS,
    )
    session: Any = boto3.Session()
    return session.client(service, region_name=region, config=config)


class Aws:
    """Every method raises `TargetError`."""

    def __init__(self, make_client: Callable[[str, str], Any] = _boto3_client) -> None:
        self._make_client = make_client
        self._clients: dict[tuple[str, str], Any] = {}
        self._making = threading.Lock()

    def start(self, arn: str, name: str, payload: str) -> Started:
        if type_of_arn(arn) == "function":
            self._call(arn, "invoke", FunctionName=arn, InvocationType="Event", Payload=payload)
            return Started(None, can_be_followed=False)
        try:
            reply = self._call(
                arn, "start_execution", stateMachineArn=arn, name=name, input=payload
            )
        except TargetError as error:
            if error.code != "ExecutionAlreadyExists":
                raise
            return Started(execution_arn(arn, name), can_be_followed=True)
        return Started(reply["executionArn"], reply["executionArn"].split(":")[5] != "express")

    def ending(self, arn: str) -> Ending | None:
        """`None` while the execution runs."""
        return Ending.of(self._call(arn, "describe_execution", executionArn=arn))

    def stop(self, arn: str) -> None:
        self._call(arn, "stop_execution", executionArn=arn, error="Tocsin.Cancelled")

    def _call(self, arn: str, operation: str, **parameters: str) -> Any:
        from botocore import exceptions

        try:
            return getattr(self._client(arn), operation)(**parameters)
        except exceptions.ClientError as error:
            details = error.response.get("Error", {})
            status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 500)
            code, message = details.get("Code", ""), details.get("Message", "")
            raise TargetError(code, message, was_refused=status < 500) from error
        except exceptions.BotoCoreError as error:
            never_sent = exceptions.EndpointConnectionError | exceptions.ConnectTimeoutError
            was_refused = isinstance(error, never_sent | exceptions.NoCredentialsError)
            raise TargetError(type(error).__name__, str(error), was_refused=was_refused) from error

    def _client(self, arn: str) -> Any:
        _, _, service, region, _ = arn.split(":", 4)
        where = ("lambda" if service == "lambda" else "stepfunctions", region)
        with self._making:
            if where not in self._clients:
                self._clients[where] = self._make_client(*where)
            return self._clients[where]
