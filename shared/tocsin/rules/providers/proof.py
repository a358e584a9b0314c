"""The checks that providers build their proofs from. No message quotes what was sent."""

import hmac
import re
from collections.abc import Iterable

from tocsin.model.errors import UnauthenticatedError
from tocsin.model.time import SECOND, Millis
from tocsin.rules.providers.provider import Delivery

TOLERANCE: Millis = 300 * SECOND

UNIX_SECONDS = re.compile(r"[0-9]{1,15}(\.[0-9]{1,9})?")


def required_header(delivery: Delivery, name: str) -> str:
    value = delivery.headers.get(name.lower(), "").strip()
    if not value:
        raise UnauthenticatedError(f"The {name} header is missing")
    return value


def sign(key: bytes, prefix: str, body: bytes) -> bytes:
    return hmac.digest(key, prefix.encode(errors="replace") + body, "sha256")


def check_match(header: str, expected: str, offered: Iterable[str]) -> None:
    # As bytes, because compare_digest raises on a string that is not ASCII.
    wanted = expected.encode()
    if not any(hmac.compare_digest(wanted, each.encode(errors="replace")) for each in offered):
        raise UnauthenticatedError(f"The {header} header does not match the endpoint's secret")


def check_unix_time(header: str, seconds: str, now: Millis) -> None:
    if not UNIX_SECONDS.fullmatch(seconds):
        raise UnauthenticatedError(f"The time in the {header} header is not in Unix seconds")
    check_fresh(header, round(float(seconds) * SECOND), now)


def check_fresh(header: str, sent: Millis, now: Millis) -> None:
    seconds_old = now // SECOND - sent // SECOND
    if abs(seconds_old) > TOLERANCE // SECOND:
        raise UnauthenticatedError(
            f"The timestamp in the {header} header is {abs(seconds_old)} s in the "
            f"{'past' if seconds_old > 0 else 'future'}; the limit is {TOLERANCE // SECOND} s"
        )
