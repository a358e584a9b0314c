"""One request and its answer, and what carries them."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

from tocsin.model.errors import TocsinError
from tocsin.model.json import Json, parse, without_half_characters
from tocsin.targets.http.urls import Origin

_DEEPEST_ANSWER = 64


class Request(NamedTuple):
    method: str
    url: str
    headers: dict[str, str]
    body: bytes


class Answer(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes
    """Only its beginning, if it is large."""

    @property
    def is_success(self) -> bool:
        return 200 <= self.status < 300

    @property
    def text(self) -> str:
        return self.body.decode(errors="replace")

    @property
    def value(self) -> Json:
        """The body's JSON, or its text if it is not JSON."""
        try:
            return parse(without_half_characters(self.body), _DEEPEST_ANSWER)
        except TocsinError:
            return self.text


class Route(NamedTuple):
    """Where a request may go, and by when it must be answered."""

    origin: Origin
    addresses: list[str]
    ca_certificates: str | None
    seconds: float
    deadline: float
    """By the monotonic clock."""

    def why_failed(self, error: OSError) -> str:
        is_late = isinstance(error, TimeoutError)
        return f"{self.origin.host} gave no answer in {self.seconds} s" if is_late else str(error)


class Transport(Protocol):
    def exchange(self, request: Request, route: Route) -> Answer:
        """Raises `TargetError` if no answer came."""

    def close(self) -> None:
        return
