"""What every type of the API has in common."""

import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Annotated, Any, ClassVar, Generic, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from tocsin.model.docstrings import add_field_docstrings
from tocsin.model.errors import InvalidError
from tocsin.model.json import Json
from tocsin.model.names import NAME, TARGET_NAME, rule_in_words

Item = TypeVar("Item")


def _not_boolean(value: Json) -> Json:
    if isinstance(value, bool):
        raise ValueError("must be a number, not true or false")
    return value


def _utc_if_no_zone(moment: datetime) -> datetime:
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _end_of_a_date(value: Json) -> Json:
    is_date = isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", value)
    return f"{value}T23:59:59.999Z" if is_date else value


Name = Annotated[str, Field(pattern=f"^{NAME}$")]
TargetName = Annotated[str, Field(pattern=f"^{TARGET_NAME}$")]
Description = Annotated[str, Field(max_length=2_000)]
Timestamp = Annotated[str, Field(json_schema_extra={"format": "date-time"})]
Moment = Annotated[datetime, AfterValidator(_utc_if_no_zone)]
LastMoment = Annotated[Moment, BeforeValidator(_end_of_a_date)]
"""The end of a period, which includes all of a day that is given with no time."""
NOT_BOOLEAN = BeforeValidator(_not_boolean)

DESCRIBED = ConfigDict(json_schema_extra=add_field_docstrings)
"""Puts the fields' docstrings in the OpenAPI document."""


class Model(BaseModel):
    # Built on first use, so that a cold start pays only for the types that it meets.
    model_config = ConfigDict(defer_build=True, serialize_by_alias=True)


class Input(Model):
    """Something a user sends. `null` is the same as leaving a field out."""

    model_config = ConfigDict(extra="forbid")

    read_only: ClassVar[frozenset[str]] = frozenset()
    nullable: ClassVar[frozenset[str]] = frozenset()

    @model_validator(mode="before")
    @classmethod
    def _drop_nulls_and_read_only(cls, sent: Any) -> Any:
        if not isinstance(sent, dict):
            return sent
        known = {field.alias or name for name, field in cls.model_fields.items()} - cls.nullable
        return {
            name: value
            for name, value in sent.items()
            if name not in cls.read_only and not (value is None and name in known)
        }

    @classmethod
    def parse(cls, sent: Json) -> Self:
        try:
            return cls.model_validate(sent)
        except ValidationError as error:
            raise invalid(error.errors()) from error


class _Listing(Model):
    warnings: list[str] = Field(
        default_factory=list,
        exclude_if=lambda warnings: not warnings,
        description="Names each query parameter that was not understood. Left out if empty.",
    )


class Page(_Listing, Generic[Item]):
    """Definitions, by name. A page of large items holds fewer than `limit`."""

    items: list[Item]
    total: int


class LogPage(_Listing, Generic[Item]):
    """Part of a log, newest first. There is more until `next_cursor` is null."""

    items: list[Item]
    next_cursor: str | None


class FieldProblem(Model):
    field: str
    message: str


class Problem(Model):
    """An error, as RFC 9457 describes."""

    title: str
    status: int
    detail: str
    errors: list[FieldProblem] = []
    pending: list[str] = Field([], description="In a 409, what `drop_pending=true` gives up.")
    items: list[dict[str, Any]] = Field(
        [], description="For a batch that spans tenants: whether each event was `accepted`."
    )


def invalid(errors: Iterable[Mapping[str, Any]]) -> InvalidError:
    """Pydantic's errors in the API's words."""
    first, *more = [(".".join(map(str, error["loc"])) or "body", _say(error)) for error in errors]
    return InvalidError(*first, *more[:19])


def _say(error: Mapping[str, Any]) -> str:
    if error["type"] == "extra_forbidden":
        return "is not a known field"
    if error["type"] == "missing":
        return "is required"
    if error["type"] == "too_long" and error["ctx"]["field_type"] == "Dictionary":
        return f"may have {error['ctx']['max_length']:,} names at most"
    if error["type"] == "string_pattern_mismatch":
        return rule_in_words(error["ctx"]["pattern"])
    return str(error["msg"]).removeprefix("Value error, ")
