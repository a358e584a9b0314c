"""Pages that fit in one answer."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from tocsin.model.base import Model, Page
from tocsin.model.settings import MIB

Item = TypeVar("Item")
View = TypeVar("View", bound=Model)

# Lambda's limit is 6 MB for the body as a JSON string, in which escapes can double its size.
ANSWER_BYTES = 5 * MIB // 2


def fitting(items: Iterable[Item], size: Callable[[Item], int]) -> list[Item]:
    """As many of the first as fit, and at least one."""
    kept: list[Item] = []
    total = 0
    for item in items:
        total += size(item)
        if kept and total > ANSWER_BYTES:
            break
        kept.append(item)
    return kept


def size_of(view: Model) -> int:
    return len(view.model_dump_json().encode())


def page(
    items: Sequence[Item], skip: int, limit: int, show: Callable[[Sequence[Item]], Iterable[View]]
) -> Page[View]:
    return Page(items=fitting(show(items[skip : skip + limit]), size_of), total=len(items))
