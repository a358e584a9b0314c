"""JWTs, against an issuer on loopback."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from secrets import token_hex

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.support.redis_server import free_port
from tests.support.system import System
from tocsin.model.settings import Oidc
from tocsin.service.access import provider

KEY, OTHER_KEY = (rsa.generate_private_key(65537, 2048) for _ in range(2))


class Issuer(BaseHTTPRequestHandler):
    asked_to_close = []  # noqa: RUF012
    instead = {}  # noqa: RUF012
    """A status and a body, by the end of a path."""

    def do_GET(self):
        self.asked_to_close.append(self.headers["Connection"] == "close")
        public = jwt.algorithms.RSAAlgorithm.to_jwk(KEY.public_key(), as_dict=True)
        realm, _, name = self.path.replace("/.well-known", "").rpartition("/")
        base = f"http://{self.headers['Host']}{realm}"
        documents = {
            "openid-configuration": {"jwks_uri": f"{base}/keys", "token_endpoint": f"{base}/token"},
            "keys": {"keys": [public | {"kid": "one", "use": "sig", "alg": "RS256"}]},
        }
        status, body = self.instead.get(name) or (200, documents[name])
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.do_GET()

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def issuer():
    with HTTPServer(("127.0.0.1", 0), Issuer) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def realm(issuer, monkeypatch):
    """An issuer of which nothing is cached yet."""
    monkeypatch.setattr(Issuer, "instead", {})
    return f"{issuer}/{token_hex(4)}"


def token_of(issuer, *, key=KEY, algorithm="RS256", kid="one", **changes):
    claims = {
        "iss": issuer,
        "aud": "tocsin",
        "sub": "user-1",
        "exp": time.time() + 600,
        "tenant_id": "acme",
        "realm_access": {"roles": ["offline_access", "viewer"]},
    } | changes
    claims = {name: value for name, value in claims.items() if value is not None}
    return jwt.encode(claims, key, algorithm, headers={"kid": kid})


def who(issuer, *, oidc=None, **changes):
    system = System("redis://unused.invalid", oidc=Oidc(issuer, "tocsin", **(oidc or {})))
    return system.request("GET", "/api/admin/whoami", token=token_of(issuer, **changes))


def test_a_keycloak_token_gives_its_tenant_and_roles(issuer):
    caller = who(issuer).expect(200)
    assert caller == {
        "name": "user-1",
        "tenant": "acme",
        "roles": ["viewer"],
        "is_operator": False,
        "all_tenants": False,
    }


@pytest.mark.parametrize(
    ("roles", "values", "expected"),
    [
        ("", ["operator", "admin"], (["admin"], False)),
        ("Our admins = Operator, support=viewer,", ["Our admins"], (["admin"], True)),
        ("staff=operator,support=viewer", ["support", "operator"], (["viewer"], False)),
        ("admin=viewer", ["admin", "emitter"], (["viewer", "emitter"], False)),
    ],
)
def test_only_a_mapped_value_makes_an_operator(issuer, roles, values, expected):
    caller = who(issuer, oidc={"roles": roles}, realm_access={"roles": values}).expect(200)
    assert (caller["roles"], caller["is_operator"]) == expected


@pytest.mark.parametrize("roles", ["staff", "staff=owner", "=operator"])
def test_a_mapping_that_cannot_be_read_is_refused(roles):
    with pytest.raises(ValueError, match="TOCSIN_OIDC_ROLES"):
        Oidc("https://issuer.example", "tocsin", roles=roles)


def test_no_connection_to_the_issuer_is_kept_for_a_freeze_to_cut(issuer):
    who(issuer).expect(200)
    assert set(Issuer.asked_to_close) == {True}


def test_a_cognito_access_token_works_with_its_own_claims(issuer):
    oidc = {"tenant_claim": "custom:tenant", "role_claim": "cognito:groups"}
    claims = {"custom:tenant": "shop", "cognito:groups": ["admin"]}
    caller = who(issuer, oidc=oidc, aud=None, client_id="tocsin", **claims).expect(200)
    assert (caller["tenant"], caller["roles"]) == ("shop", ["admin"])


@pytest.mark.parametrize(
    "changes",
    [
        {"exp": 1},
        {"exp": None},
        {"aud": "another"},
        {"aud": "another", "client_id": "tocsin"},
        {"aud": None},
        {"iss": "https://elsewhere.example"},
        {"key": OTHER_KEY},
        {"kid": "unknown"},
        {"key": None, "algorithm": "none"},
        {"key": "k" * 32, "algorithm": "HS256"},
    ],
)
def test_a_token_that_the_issuer_did_not_make_for_us_is_refused(issuer, changes):
    assert who(issuer, **changes).status == 401


@pytest.mark.parametrize("tenant", [None, "A:B", ["acme"]])
def test_a_token_without_a_tenant_opens_none(issuer, tenant):
    assert who(issuer, tenant_id=tenant).status == 403


def test_an_issuer_that_is_down_is_not_the_callers_fault():
    assert who(f"http://127.0.0.1:{free_port()}").status == 503


@pytest.mark.parametrize(
    ("claim", "text", "expected"),
    [
        ("groups", "Billing admin", []),
        ("groups", "Former staff", []),
        ("groups", "Our support", ["viewer"]),
        ("groups", "admin", ["admin"]),
        ("scope", "openid emitter", ["emitter"]),
    ],
)
def test_text_is_one_role_unless_it_is_a_scope(issuer, claim, text, expected):
    oidc = {"role_claim": claim, "roles": "staff=operator,Our support=viewer"}
    assert who(issuer, oidc=oidc, **{claim: text}).expect(200)["roles"] == expected


def test_a_refusal_says_what_was_expected(issuer):
    assert f"is not exactly {issuer}" in who(issuer, iss=f"{issuer}/").expect(401)["detail"]
    assert "audience is not tocsin" in who(issuer, aud="another").expect(401)["detail"]
    assert "has no claim tenant_id" in who(issuer, tenant_id=None).expect(403)["detail"]


BAD_ANSWERS = [(200, b"<html>Back soon</html>"), (200, []), (200, {"busy": True}), (503, b"")]


@pytest.mark.parametrize("answer", BAD_ANSWERS)
@pytest.mark.parametrize("name", ["openid-configuration", "keys"])
def test_a_provider_that_fails_is_left_alone_for_a_moment(realm, monkeypatch, name, answer):
    monkeypatch.setattr(provider, "_SECONDS_BETWEEN_FETCHES", 3_600)
    Issuer.instead[name] = answer
    assert who(realm).status == 503
    Issuer.instead.clear()
    assert who(realm).status == 503
    monkeypatch.setattr(provider, "_SECONDS_BETWEEN_FETCHES", 0)
    assert who(realm).status == 200


def test_known_keys_work_on_after_an_unknown_one_could_not_be_fetched(realm, monkeypatch):
    monkeypatch.setattr(provider, "_SECONDS_BETWEEN_FETCHES", 0)
    who(realm).expect(200)
    Issuer.instead["keys"] = (200, {"busy": True})
    assert who(realm, kid="new").status == 503
    monkeypatch.setattr(provider, "_SECONDS_BETWEEN_FETCHES", 3_600)
    assert who(realm).status == 200


def sign_in(realm, answer):
    Issuer.instead["token"] = answer
    system = System("redis://unused.invalid", oidc=Oidc(realm, "tocsin", client_id="console"))
    sent = {"code": "c", "verifier": "v" * 43, "redirect_uri": "https://tocsin.example/console/"}
    return system.post("/api/admin/sign-in/token", sent)


@pytest.mark.parametrize("answer", [*BAD_ANSWERS, (429, {}), (200, {"id_token": None})])
def test_a_sign_in_that_the_provider_fails_is_not_the_callers_fault(realm, answer):
    assert sign_in(realm, answer).status == 503


def test_a_sign_in_takes_the_token_that_has_the_claims(realm):
    token = token_of(realm, aud="console")
    for other in (None, "opaque", token_of(realm, aud="another")):
        answer = sign_in(realm, (200, {"access_token": other, "id_token": token}))
        assert answer.expect(200)["token"] == token


def test_a_refused_sign_in_says_what_each_token_lacks(realm):
    tokens = {
        "access_token": token_of(realm, realm_access=None),
        "id_token": token_of(realm, tenant_id=None),
    }
    assert sign_in(realm, (200, tokens)).expect(403)["detail"] == (
        "access_token: Your claim realm_access.roles gives you no role here. "
        "id_token: The token has no claim tenant_id to name its tenant."
    )


@pytest.mark.parametrize("name", ["operator", "tocsin"])
def test_an_operator_cannot_pass_for_tocsin_or_its_key_in_the_audit_log(issuer, make_system, name):
    system = make_system(oidc=Oidc(issuer, "tocsin", roles="staff=operator"))
    token = token_of(issuer, sub=name, realm_access={"roles": ["staff"]})
    system.request("PUT", "/api/admin/targets/work", {}, token=token).expect(201)
    assert [one["actor"] for one in system.get("/api/admin/audit")["items"]] == [f"key:{name}"]
