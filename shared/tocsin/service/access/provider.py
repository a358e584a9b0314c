"""Asking the identity provider for its addresses and its keys. A failure is never the caller's."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.request import urlopen

import jwt

from tocsin.model.errors import UnavailableError
from tocsin.model.json import decode
from tocsin.model.settings import Oidc

logger = logging.getLogger(__name__)

TIMEOUT_SECONDS = 5
_SECONDS_BETWEEN_FETCHES = 5
"""After a failure, and for tokens with an unknown key, which anybody can send."""

_failed_at: dict[str, float] = {}


@cache
def endpoint(issuer: str, name: str) -> str:
    url = f"{issuer.rstrip('/')}/.well-known/openid-configuration"
    with _fetching("settings", url), urlopen(url, timeout=TIMEOUT_SECONDS) as answer:
        return str(decode(answer.read())[name])


@cache
def key_set(oidc: Oidc) -> jwt.PyJWKClient:
    url = oidc.jwks_url or endpoint(oidc.issuer, "jwks_uri")
    with _fetching("keys", url):
        return _KeySet(url, timeout=TIMEOUT_SECONDS, cooldown_duration=_SECONDS_BETWEEN_FETCHES)


class _KeySet(jwt.PyJWKClient):
    def fetch_data(self) -> Any:
        with _fetching("keys", self.uri):
            return super().fetch_data()


@contextmanager
def _fetching(what: str, url: str) -> Iterator[None]:
    refusal = UnavailableError(f"The identity provider's {what} could not be fetched.")
    # Or each request would wait its turn for a provider that hangs, and crowd out those with keys.
    if url in _failed_at and time.monotonic() - _failed_at[url] < _SECONDS_BETWEEN_FETCHES:
        raise refusal
    try:
        yield
    except (OSError, HTTPException, ValueError, KeyError, TypeError, jwt.PyJWTError) as error:
        if isinstance(error, HTTPError):
            error.close()
        _failed_at[url] = time.monotonic()
        logger.warning("identity provider failed", extra={"url": url, "error": repr(error)})
        raise refusal from error
