"""Who a token belongs to, and the API keys that tenants make."""

import hmac
import re
from hashlib import sha256
from secrets import token_hex

from tocsin.model import names
from tocsin.model.access import ApiKey, ApiKeyAndSecret, ApiKeyView, Caller
from tocsin.model.base import Page
from tocsin.model.errors import ConflictError, ForbiddenError, NotFoundError, UnauthenticatedError
from tocsin.model.records import SecretRecord
from tocsin.model.time import rfc3339
from tocsin.service.context import Tocsin
from tocsin.service.paging import page
from tocsin.service.secrets import reveal
from tocsin.store import definitions
from tocsin.store.definitions import API_KEYS

_API_KEY = re.compile(rf"tk_({names.TENANT})_({names.NAME})_[0-9a-f]{{48}}")


def authenticate(tocsin: Tocsin, authorization: str, asked_tenant: str | None) -> Caller:
    scheme, _, token = authorization.strip().partition(" ")
    token = token.strip()
    if scheme.lower() != "bearer" or not token:
        raise UnauthenticatedError("Send the header Authorization: Bearer <token>.")
    caller = _api_key_holder(tocsin, token) or _operator(tocsin, token, asked_tenant)
    if caller is None and tocsin.settings.oidc and token.count(".") == 2:
        from tocsin.service.oidc import bearer_of

        caller = bearer_of(tocsin.settings.oidc, token)
    if caller is None:
        raise UnauthenticatedError("The token is not the operator key, or an API key in force.")
    if asked_tenant and asked_tenant != caller.tenant:
        raise ForbiddenError(f"This token is for the tenant {caller.tenant} alone.")
    return caller


def _hash(secret: str) -> str:
    return sha256(secret.encode()).hexdigest()


def _operator(tocsin: Tocsin, token: str, asked_tenant: str | None) -> Caller | None:
    key = reveal(tocsin.settings.operator_key)
    if not key or not hmac.compare_digest(_hash(key), _hash(token)):
        return None
    tenant = names.check_name("X-Tenant-Id", asked_tenant or "default", names.TENANT)
    return Caller(name="operator", tenant=tenant, roles=["admin"], is_operator=True)


def _api_key_holder(tocsin: Tocsin, token: str) -> Caller | None:
    if not (match := _API_KEY.fullmatch(token)):
        return None
    tenant, name = match.groups()
    record = API_KEYS.get(tocsin.store, tenant, name)
    if not record or not hmac.compare_digest(record.secret, _hash(token)):
        return None
    return Caller(name=name, tenant=tenant, roles=[record.spec["role"]])


def _view(record: SecretRecord) -> ApiKeyView:
    return ApiKeyView(**record.spec, created_at=rfc3339(record.created_at))


def create_key(tocsin: Tocsin, tenant: str, key: ApiKey) -> ApiKeyAndSecret:
    secret = f"tk_{tenant}_{key.name}_{token_hex(24)}"

    def plan(change: definitions.Change) -> SecretRecord:
        if API_KEYS.get(tocsin.store, tenant, key.name):
            raise ConflictError(f"There is already a key named {key.name}.")
        record = SecretRecord(
            spec=key.model_dump(),
            secret=_hash(secret),
            created_at=change.now,
            updated_at=change.now,
        )
        change.put(API_KEYS, key.name, record)
        return record

    return ApiKeyAndSecret(key=_view(definitions.change(tocsin.store, tenant, plan)), secret=secret)


def list_keys(tocsin: Tocsin, tenant: str, skip: int, limit: int) -> Page[ApiKeyView]:
    records = list(API_KEYS.all(tocsin.store, tenant).values())
    return page(records, skip, limit, lambda shown: map(_view, shown))


def revoke_key(tocsin: Tocsin, tenant: str, name: str) -> None:
    def plan(change: definitions.Change) -> None:
        if not API_KEYS.get(tocsin.store, tenant, name):
            raise NotFoundError(f"There is no key named {name}.")
        change.put(API_KEYS, name, None)

    definitions.change(tocsin.store, tenant, plan)
