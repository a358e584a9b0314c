"""A typed client of the HTTP API. It raises the errors of `tocsin.model.errors`."""

from tocsin.client.client import Client, NewEvent
from tocsin.client.connection import NoAnswerError

__all__ = ["Client", "NewEvent", "NoAnswerError"]
