"""The parameters and answers that several routes share."""

from typing import Annotated, TypeVar

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.openapi.params import Body, Query

from tocsin.model.json import JsonObject

View = TypeVar("View")

Skip = Annotated[int, Query(ge=0, le=1_000_000_000)]
Limit = Annotated[int, Query(ge=1, le=500)]
Replace = Annotated[bool, Query(description="Create it, or replace it wholly.")]
DryRun = Annotated[bool, Query(description="Check it and answer as usual, but store nothing.")]
Changes = Annotated[
    JsonObject, Body(description="The top-level fields to change. `null` clears one.")
]


def saved(view: View, is_new: bool) -> Response[View]:
    return Response(201 if is_new else 200, "application/json", view)


def deleted() -> Response[None]:
    return Response(204, body=None)
