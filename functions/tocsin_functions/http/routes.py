"""Declaring routes. Each names the role that it needs, so that none can be left open by mistake."""

import inspect
import re
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, TypeVar

from aws_lambda_powertools.event_handler import Depends

from tocsin.model.access import Caller, Role
from tocsin.service.context import Tocsin

Handler = TypeVar("Handler", bound=Callable[..., Any])
Access = Role | Literal["any token", "no token"]


@dataclass(frozen=True)
class Request:
    tocsin: Tocsin
    caller: Caller
    headers: Mapping[str, str]
    body: bytes
    base_url: str

    @property
    def tenant(self) -> str:
        return self.caller.tenant


current_request: ContextVar[Request] = ContextVar("current_request")


def _request() -> Request:
    return current_request.get()


Call = Annotated[Request, Depends(_request)]


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    access: Access
    handler: Callable[..., Any]
    tag: str
    statuses: tuple[int, ...]
    """Of success, the usual one first."""
    reads_raw_body: bool

    def matches(self, path: str) -> bool:
        return re.fullmatch(re.sub(r"<\w+>", "[^/]+", self.path), path) is not None

    def query_names(self) -> list[str]:
        others = {"call", "body", *re.findall(r"<(\w+)>", self.path)}
        return [name for name in inspect.signature(self.handler).parameters if name not in others]


@dataclass
class Routes:
    tag: str
    all: list[Route] = field(default_factory=list)

    def __call__(
        self, methods: str, path: str, access: Access, *statuses: int, reads_raw_body: bool = False
    ) -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            self.all += [
                Route(method, path, access, handler, self.tag, statuses or (200,), reads_raw_body)
                for method in methods.split()
            ]
            return handler

        return register
