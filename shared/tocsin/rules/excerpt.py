"""Quoting a user's value in a message, at a length that a person can read."""

from tocsin.model.json import Json, to_text


def cut(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"


def excerpt(value: Json, length: int = 120) -> str:
    """The start of the value as JSON."""
    return cut(to_text(value[:length] if isinstance(value, str | list) else value), length)
