"""Turns a rule's complaint into an error that names the trigger's field."""

from collections.abc import Iterator
from contextlib import contextmanager

from tocsin.model.errors import InvalidError


@contextmanager
def in_field(field: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise InvalidError(field, str(error)) from error
