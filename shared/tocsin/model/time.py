"""Inside Tocsin a time is whole milliseconds since 1970; outside it is RFC 3339 in UTC."""

from datetime import UTC, datetime, timedelta

Millis = int

SECOND: Millis = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)


def to_datetime(time: Millis) -> datetime:
    return _EPOCH + time * _MILLISECOND


def to_millis(moment: datetime) -> Millis:
    return (moment - _EPOCH) // _MILLISECOND


def rfc3339(time: Millis) -> str:
    precision = "milliseconds" if time % SECOND else "seconds"
    return to_datetime(time).isoformat(timespec=precision).replace("+00:00", "Z")


def rfc3339_or_none(time: Millis | None) -> str | None:
    return None if time is None else rfc3339(time)
