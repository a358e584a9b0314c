"""What each handler builds once, when its function starts."""

import gc
import os

from aws_lambda_powertools import Logger

from tocsin.model.settings import Settings
from tocsin.service.context import Tocsin


def tune_collector() -> None:
    """A parsed batch is thousands of objects with no cycles among them, all freed together.

    At its usual threshold the collector would walk through each several times, and find nothing.
    """
    gc.set_threshold(50_000)


def start() -> tuple[Tocsin, Logger]:
    tune_collector()
    # The library's loggers are all below "tocsin", so they write through this one.
    return Tocsin.of(Settings.from_environment(os.environ)), Logger(service="tocsin", utc=True)
