"""Who a token belongs to."""

import hmac
import re
from datetime import datetime
from hashlib import sha256
from secrets import token_bytes

from tocsin.model import names
from tocsin.model.access import Caller
from tocsin.model.errors import ForbiddenError, UnauthenticatedError
from tocsin.model.time import to_millis
from tocsin.service.context import Tocsin
from tocsin.service.secrets import in_grace, reveal
from tocsin.store.definitions import API_KEYS

_API_KEY = re.compile(rf"tk_({names.TENANT}|{names.ALL_TENANTS})_({names.NAME})_[0-9a-f]{{48}}")


def authenticate(tocsin: Tocsin, authorization: str, asked_tenant: str | None) -> Caller:
    scheme, _, token = authorization.strip().partition(" ")
    token = token.strip()
    if scheme.lower() != "bearer" or not token:
        raise UnauthenticatedError("Send the header Authorization: Bearer <token>.")

    caller = _api_key_holder(tocsin, token) or _operator(tocsin, token)
    if caller is None and tocsin.settings.oidc and token.count(".") == 2:
        from tocsin.service.access.oidc import bearer_of

        caller = bearer_of(tocsin.settings.oidc, token)
    if caller is None:
        raise UnauthenticatedError("The token is not the operator key, or an API key in force.")
    if asked_tenant and caller.all_tenants:
        caller.tenant = names.check_name("X-Tenant-Id", asked_tenant, names.TENANT)
    elif asked_tenant and asked_tenant != caller.tenant:
        raise ForbiddenError(f"This token is for the tenant {caller.tenant} alone.")
    return caller


def name_in_audit(tocsin: Tocsin, caller: Caller) -> str:
    """A tenant can give a key any name, and must not pass for Tocsin or for the operator's keys."""
    could_pass = not caller.is_operators_own and caller.may("admin")
    is_taken = could_pass and (
        caller.name in ("operator", "tocsin")
        or (not caller.all_tenants and API_KEYS.get(tocsin.store, names.ALL_TENANTS, caller.name))
    )
    return f"key:{caller.name}" if is_taken else caller.name


def hash_token(secret: str) -> str:
    return sha256(secret.encode()).hexdigest()


def _operator(tocsin: Tocsin, token: str) -> Caller | None:
    key = reveal(tocsin.settings.operator_key)
    if not key or not hmac.compare_digest(hash_token(key), hash_token(token)):
        return None
    caller = Caller.of_all_tenants("operator", "operator")
    caller.is_operators_own = True
    return caller


def _api_key_holder(tocsin: Tocsin, token: str) -> Caller | None:
    if not (match := _API_KEY.fullmatch(token)):
        return None
    tenant, name = match.groups()
    record = API_KEYS.get(tocsin.store, tenant, name)
    if record is None:
        return None
    now = tocsin.store.local_time()
    previous = in_grace(record, now)
    in_force = [record.secret, previous.secret] if previous else [record.secret]
    if not any(hmac.compare_digest(each, hash_token(token)) for each in in_force):
        return None
    expires_at = record.spec.get("expires_at")
    if expires_at and to_millis(datetime.fromisoformat(expires_at)) <= now:
        raise UnauthenticatedError(f"The key {name} expired at {expires_at}.")
    if tenant == names.ALL_TENANTS:
        return Caller.of_all_tenants(name, record.spec["role"])
    return Caller(name=name, tenant=tenant, roles=[record.spec["role"]])


def new_api_key(tenant: str, name: str, unguessable: bytes | None = None) -> str:
    """It names its own record, so that checking it takes one read."""
    return f"tk_{tenant}_{name}_{(unguessable or token_bytes(24))[:24].hex()}"
