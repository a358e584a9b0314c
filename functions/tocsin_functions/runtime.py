"""What each handler builds once, when its function starts."""

import gc
import os

import msgspec
from aws_lambda_powertools import Logger

from tocsin.model.settings import Settings
from tocsin.service.context import Tocsin

_NEW_OBJECTS_BETWEEN_COLLECTIONS = 10_000
_encode_line = msgspec.json.Encoder(enc_hook=str).encode


def start() -> tuple[Tocsin, Logger]:
    # The library's loggers are all below "tocsin", so they write through this one.
    logger = Logger(
        service="tocsin",
        utc=True,
        json_serializer=lambda line: _encode_line(line).decode(),
        json_deserializer=str,  # Or each message is first tried as JSON, and none is.
    )
    tocsin = Tocsin.of(Settings.from_environment(os.environ))
    collect_garbage_seldom()
    return tocsin, logger


def collect_garbage_seldom() -> None:
    """A batch of events is thousands of objects, and no cycles. By default it would be searched
    for cycles several times, and now and then so would all that has been imported."""
    gc.freeze()
    gc.set_threshold(_NEW_OBJECTS_BETWEEN_COLLECTIONS)
