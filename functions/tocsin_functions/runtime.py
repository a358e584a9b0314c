"""What each handler builds once, when its function starts."""

import gc
import json
import os

from aws_lambda_powertools import Logger

from tocsin.model.settings import Settings
from tocsin.service.context import Tocsin

# The young are collected a fourteenth as often as by default, and the old about as often.
_COLLECTION_THRESHOLDS = 10_000, 2, 2
_encoder = json.JSONEncoder(default=str, separators=(",", ":"), ensure_ascii=False)


def start() -> tuple[Tocsin, Logger]:
    # The library's loggers are all below "tocsin", so they write through this one.
    logger = Logger(
        service="tocsin",
        utc=True,
        json_serializer=_as_line,
        json_deserializer=str,  # Or each message is first tried as JSON, and none is.
    )
    tocsin = Tocsin.of(Settings.from_environment(os.environ))
    collect_garbage_seldom()
    return tocsin, logger


def _as_line(fields: object) -> str:
    """Half of a surrogate pair, which an error may quote, would lose the whole line."""
    return _encoder.encode(fields).encode(errors="replace").decode()


def collect_garbage_seldom() -> None:
    """A batch of events is thousands of objects, and no cycles. By default it would be searched
    for cycles several times, and now and then so would all that has been imported."""
    gc.freeze()
    gc.set_threshold(*_COLLECTION_THRESHOLDS)
