"""Writing lines. Whatever a user or a sender wrote is shown, and never obeyed by the terminal."""

import re

import typer

# Control codes, what reorders or breaks a line, and the surrogates that stand for bad bytes.
UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def visible(text: str) -> str:
    return UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def say(line: str = "", color: str | None = None) -> None:
    """A result, on standard output."""
    typer.secho(visible(line), fg=color)


def tell(line: str, color: str | None = None) -> None:
    """A remark about the work, on standard error, so that the result can be piped."""
    typer.secho(visible(line), fg=color, err=True)


def warn(line: str) -> None:
    tell(f"Warning: {line}", "yellow")
