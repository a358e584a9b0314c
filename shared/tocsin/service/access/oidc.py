"""Callers who bring a JWT from the operator's identity provider."""

import re
from typing import get_args

import jwt

from tocsin.model import names
from tocsin.model.access import Caller, Role
from tocsin.model.errors import ForbiddenError, UnauthenticatedError
from tocsin.model.json import JsonObject
from tocsin.model.settings import Oidc
from tocsin.rules.paths import MISSING, lookup, parse_path
from tocsin.service.access.provider import key_set

# No HS*: with those, the issuer's public key would be enough to sign a token.
_ALGORITHMS = [
    "RS256",
    "RS384",
    "RS512",
    "PS256",
    "PS384",
    "PS512",
    "ES256",
    "ES384",
    "ES512",
    "EdDSA",
]
_CLOCK_SKEW_SECONDS = 30
_SPACED_LISTS = ("scope", "scp")
"""Any other text is one value: the group `Billing admin` must not make an admin."""


def bearer_of(oidc: Oidc, token: str) -> Caller:
    claims = _verified_claims(oidc, token)
    name, granted = str(claims.get("sub") or "oidc"), _roles_in(oidc, claims)
    if "operator" in granted:
        return Caller.of_all_tenants(name, "operator")
    tenant = lookup(claims, parse_path(oidc.tenant_claim))
    if tenant is MISSING:
        raise ForbiddenError(f"The token has no claim {oidc.tenant_claim} to name its tenant.")
    if not (isinstance(tenant, str) and re.fullmatch(names.TENANT, tenant)):
        raise ForbiddenError(f"The token's claim {oidc.tenant_claim} is not a tenant id.")
    roles = [role for role in get_args(Role) if role in granted]
    return Caller(name=name, tenant=tenant, roles=roles)


def _roles_in(oidc: Oidc, claims: JsonObject) -> set[str]:
    """A tenant's role also goes by its own name, unless that is mapped. `operator` never does."""
    values, mapped = _role_values(oidc, claims), oidc.mapped_roles()
    plain = [(role, role) for role in get_args(Role) if role not in dict(mapped)]
    return {role for value, role in mapped + plain if value in values}


def _role_values(oidc: Oidc, claims: JsonObject) -> list[object]:
    claim = lookup(claims, parse_path(oidc.role_claim))
    if isinstance(claim, str) and oidc.role_claim in _SPACED_LISTS:
        return list(claim.split())
    return _as_list(claim)


def _as_list(claim: object) -> list[object]:
    return claim if isinstance(claim, list) else [claim]


def _verified_claims(oidc: Oidc, token: str) -> JsonObject:
    try:
        claims = jwt.decode(
            token,
            key_set(oidc).get_signing_key_from_jwt(token),
            algorithms=_ALGORITHMS,
            issuer=oidc.issuer,
            leeway=_CLOCK_SKEW_SECONDS,
            options={"require": ["exp", "iss"], "verify_aud": False},
        )
    except jwt.InvalidIssuerError as error:
        reason = f"its issuer is not exactly {oidc.issuer}"
        raise UnauthenticatedError(f"The token was refused: {reason}") from error
    except jwt.PyJWTError as error:
        raise UnauthenticatedError(f"The token was refused: {error}") from error
    # Cognito's access tokens name the audience in `client_id`, and have no `aud`.
    audience = claims.get("aud", claims.get("client_id"))
    # An ID token from the console's sign-in is for the console's client.
    ours = [oidc.audience, oidc.client_id or oidc.audience]
    if not any(one in ours for one in _as_list(audience)):
        raise UnauthenticatedError(f"The token was refused: its audience is not {oidc.audience}")
    return claims
