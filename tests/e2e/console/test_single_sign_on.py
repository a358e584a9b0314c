"""Signing in by redirect or popup, in a real browser and against a real issuer."""

import subprocess
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from tests.support.dev import Dev
from tests.support.redis_server import free_port


@pytest.fixture(scope="module")
def dev():
    port = free_port()
    settings = {
        "TOCSIN_OIDC_ISSUER": f"http://127.0.0.1:{port}",
        "TOCSIN_OIDC_AUDIENCE": "tocsin",
        "TOCSIN_OIDC_CLIENT_ID": "console",
        "TOCSIN_OIDC_ROLE_CLAIM": "groups",
        "TOCSIN_OIDC_ROLES": "tocsin-admins=operator,support=viewer",
        "no_proxy": "127.0.0.1",
    }
    with Dev(environment=settings) as running:
        command = ["node", Path(__file__).with_name("issuer.mjs"), str(port), f"{running.url}/"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as issuer:
            try:
                assert "listening\n" in issuer.stdout, "no issuer: `make test` installs it"
                yield running
            finally:
                issuer.kill()


def sign_in(console, name, address="/"):
    console.page.goto(console.dev.url + address)
    console.page.get_by_role("button", name="Use single sign-on").click()
    console.page.get_by_label("Name").fill(name)
    console.page.keyboard.press("Enter")


@pytest.fixture
def expired(signed_out, context, tenant):
    """A draft, behind the dialog that asks for another token."""
    console, page = signed_out, signed_out.page
    sign_in(console, "operator", f"/?tenant={tenant}#/new-trigger")
    console.expect_heading("New trigger")
    # While the mapping cannot be read there is no preview, so no request is under way.
    console.fill({"Input mapping": "{", "Name": "kept", "Event type": "a.b", "Target": "echo"})
    old = "Bearer " + page.evaluate("sessionStorage.getItem('tocsin.token')")

    def refuse_old_token(route):
        is_old = route.request.headers.get("authorization") == old
        return route.fulfill(status=401) if is_old else route.fallback()

    page.route("**/api/admin/**", refuse_old_token)
    context.clear_cookies()
    console.fill({"Input mapping": "{}"})
    expect(console.dialog).to_contain_text("What you have typed is kept")
    return console


def open_popup(console):
    with console.page.context.expect_page() as opening:
        console.press("Use single sign-on")
    expect(opening.value.get_by_label("Name")).to_be_visible()
    return opening.value


def sign_in_by_popup(console, name):
    popup = open_popup(console)
    popup.get_by_label("Name").fill(name)
    with popup.expect_event("close"):
        popup.evaluate("document.forms[0].submit()")


def test_an_operator_needs_no_tenant_claim_and_comes_back_to_the_page(signed_out, tenant):
    page = signed_out.page
    sign_in(signed_out, "operator", f"/?tenant={tenant}#/triggers")
    signed_out.expect_heading("Triggers")
    assert page.url == f"{signed_out.dev.url}/?tenant={tenant}#/triggers"

    token = page.evaluate("sessionStorage.getItem('tocsin.token')")
    headers = {"Authorization": f"Bearer {token}"}
    assert signed_out.client.get("/api/admin/packs", headers=headers).status_code == 200
    page.reload()
    signed_out.expect_heading("Triggers")


def test_a_mapped_role_gets_its_own_tenant_and_no_other(signed_out):
    sign_in(signed_out, "support")
    signed_out.expect_heading("Overview")
    assert "tenant=cus_N4x9" in signed_out.page.url
    signed_out.page.goto(f"{signed_out.dev.url}/?tenant=another")
    expect(signed_out.main).to_contain_text("This is a page of the tenant another")


@pytest.mark.parametrize(
    ("name", "reason"), [("stranger", "gives you no role"), ("nobody", "no such person")]
)
def test_a_refusal_says_why(signed_out, name, reason):
    sign_in(signed_out, name)
    expect(signed_out.main).to_contain_text(reason)


def test_a_code_is_of_no_use_outside_the_tab_that_asked_for_it(signed_out):
    client, page, back = signed_out.client, signed_out.page, f"{signed_out.dev.url}/"
    begun = client.post("/api/admin/sign-in", json={"redirect_uri": back}).json()
    assert parse_qs(urlsplit(begun["url"]).query)["code_challenge_method"] == ["S256"]
    page.goto(begun["url"])
    page.get_by_label("Name").fill("operator")
    with page.expect_request(lambda request: "?code=" in request.url) as returning:
        page.keyboard.press("Enter")
    expect(signed_out.main).to_contain_text("not begun in this tab")
    assert "code=" not in page.url

    [code] = parse_qs(urlsplit(returning.value.url).query)["code"]
    sent = {"redirect_uri": back, "code": code, "verifier": "x" * 64}
    assert client.post("/api/admin/sign-in/token", json=sent).status_code == 401


def test_a_draft_outlives_its_token(expired, context):
    addresses = []
    context.on("request", lambda request: addresses.append(request.url))
    sign_in_by_popup(expired, "operator")
    expect(expired.dialog).to_have_count(0)
    expired.press("Create trigger")
    expired.expect_heading("kept")
    assert expired.api("GET", "/triggers/kept")["event_type"] == "a.b"
    token = expired.page.evaluate("sessionStorage.getItem('tocsin.token')")
    assert not any(token in address for address in [*addresses, expired.page.url])


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("support", "cus_N4x9 alone"),
        ("stranger", "gives you no role"),
        ("nobody", "no such person"),
    ],
)
def test_the_dialog_says_why_a_sign_in_is_refused(expired, name, reason):
    sign_in_by_popup(expired, name)
    expect(expired.dialog.get_by_role("alert").first).to_contain_text(reason)
    assert expired.page.evaluate("sessionStorage.getItem('tocsin.token')") is None


def test_the_dialog_says_that_the_popup_is_blocked(expired):
    expired.page.evaluate("() => { window.open = () => null }")
    expired.press("Use single sign-on")
    expect(expired.dialog).to_contain_text("blocked the sign-in window")


def test_the_dialog_says_that_the_popup_is_closed_and_opens_another(expired):
    open_popup(expired).close()
    # Playwright keeps every page focused, so the focus never comes back by itself.
    expired.page.evaluate("dispatchEvent(new Event('focus'))")
    expect(expired.dialog).to_contain_text("window was closed")
    sign_in_by_popup(expired, "operator")
    expect(expired.dialog).to_have_count(0)
    expect(expired.field("Name")).to_have_value("kept")
