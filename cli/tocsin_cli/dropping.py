"""`--drop-pending` on a delete, whose answer has no body to say what was dropped."""

from collections.abc import Callable

from tocsin.model.errors import PendingWorkError


def dropped_by(delete: Callable[..., None], *names: str, drop_pending: bool) -> list[str]:
    """Returns the pending work that went. Only a refusal lists it, so it asks first."""
    try:
        delete(*names, drop_pending=False)
    except PendingWorkError as refusal:
        if not drop_pending:
            raise
        delete(*names, drop_pending=True)
        return refusal.pending
    return []
