"""The console's sign-in: OAuth's authorization code with PKCE, as a public client.

The tab keeps the verifier, and nothing is stored here. The code is exchanged here and not in the
browser, so that the console may go on speaking to no other origin than its own.
"""

from secrets import token_urlsafe

from authlib.integrations.base_client import OAuthError
from authlib.integrations.httpx_client import OAuth2Client

from tocsin.model.errors import ForbiddenError, UnauthenticatedError, UnavailableError
from tocsin.model.settings import Oidc
from tocsin.model.sign_in import SignedIn, SignInCode, SignInStart
from tocsin.rules.excerpt import cut
from tocsin.service.access.oidc import bearer_of
from tocsin.service.access.provider import TIMEOUT_SECONDS, endpoint

_TOKENS = ("access_token", "id_token")


def begin(oidc: Oidc, redirect_uri: str) -> SignInStart:
    verifier, address = token_urlsafe(48), endpoint(oidc.issuer, "authorization_endpoint")
    with _client(oidc, redirect_uri) as client:
        url, state = client.create_authorization_url(address, code_verifier=verifier)
    return SignInStart(url=url, state=state, verifier=verifier)


def finish(oidc: Oidc, sent: SignInCode) -> SignedIn:
    """Providers differ in which token is a JWT with the claims, so it takes the first that is."""
    refusals: dict[str, Exception] = {}
    for name, token in _exchange(oidc, sent).items():
        try:
            if token.count(".") == 2:
                if bearer_of(oidc, token).roles:
                    return SignedIn(token=token)
                raise ForbiddenError(f"Your claim {oidc.role_claim} gives you no role here.")
        except (UnauthenticatedError, ForbiddenError) as error:
            refusals[name] = error
    raise _as_one(refusals)


def _as_one(refusals: dict[str, Exception]) -> Exception:
    if not refusals:
        return UnauthenticatedError("The identity provider gave no JWT.")
    *_, last = refusals.values()
    if len(set(map(str, refusals.values()))) == 1:
        return last
    return type(last)(
        " ".join(f"{name}: {str(one).rstrip('.')}." for name, one in refusals.items())
    )


def _exchange(oidc: Oidc, sent: SignInCode) -> dict[str, str]:
    address = endpoint(oidc.issuer, "token_endpoint")
    no_token = UnavailableError("The identity provider did not answer with a token.")
    try:
        with _client(oidc, sent.redirect_uri) as client:
            answer = dict(client.fetch_token(address, code=sent.code, code_verifier=sent.verifier))
    except OAuthError as error:
        reason = cut(str(error), 200)
        raise UnauthenticatedError(f"The identity provider refused: {reason}") from error
    except Exception as error:
        # Authlib calls with httpx2 if that is installed, and else with httpx. They share no error.
        raise no_token from error
    if tokens := {name: answer[name] for name in _TOKENS if isinstance(answer.get(name), str)}:
        return tokens
    raise no_token


def _client(oidc: Oidc, redirect_uri: str) -> OAuth2Client:
    return OAuth2Client(
        oidc.client_id,
        scope=oidc.scope,
        redirect_uri=redirect_uri,
        code_challenge_method="S256",
        timeout=TIMEOUT_SECONDS,
    )
