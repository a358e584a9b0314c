"""The real clients of AWS. Importing this imports boto3, which is slow, so it is done late."""

from typing import Any

import boto3
from botocore.config import Config


def new_client(
    service: str,
    region: str,
    connections: int,
    seconds: int = 10,
    untraced: str = "sfn.StartExecution",
) -> Any:
    """botocore adds the function's trace, which Step Functions would prefer to the event's."""
    config = Config(
        connect_timeout=min(3, seconds),
        read_timeout=seconds,
        # The outbox retries, and must know of every attempt that may have got through.
        retries={"mode": "standard", "total_max_attempts": 1},
        max_pool_connections=connections,
        # AWS checks them anyway, and its refusal is known to be final.
        parameter_validation=False,
    )
    session: Any = boto3.Session()
    client = session.client(service, region_name=region, config=config)
    client.meta.events.register(f"before-send.{untraced}", _leave_out_own_trace)
    return client


def _leave_out_own_trace(request: Any, **_: object) -> None:
    request.headers.pop("X-Amzn-Trace-Id", None)
