import json
import subprocess
import sys

import pytest

from tocsin_functions.console.handler import STATIC, handler


def request(path, method="GET", **headers):
    event = {
        "version": "2.0",
        "rawPath": path,
        "headers": {name.replace("_", "-"): value for name, value in headers.items()},
        "requestContext": {"http": {"method": method}},
    }
    return handler(event, None)


def test_the_root_is_the_page():
    response = request("/")
    assert response["statusCode"] == 200
    assert response["headers"]["Content-Type"] == "text/html; charset=utf-8"
    assert "<title>Tocsin</title>" in response["body"]


def test_every_packaged_file_is_served_as_it_is():
    files = [file for file in STATIC.rglob("*") if file.is_file()]
    assert files
    for file in files:
        response = request(f"/{file.relative_to(STATIC).as_posix()}")
        assert response["body"].encode() == file.read_bytes(), file


@pytest.mark.parametrize("weak", ["", "W/"])
def test_a_file_that_the_browser_has_is_not_sent_again(weak):
    etag = request("/")["headers"]["ETag"]
    response = request("/", if_none_match=f'"older", {weak}{etag}')
    assert (response["statusCode"], response["body"]) == (304, "")
    assert response["headers"]["ETag"] == etag


def test_the_tag_of_other_content_gets_the_file():
    etag = request("/icon.svg")["headers"]["ETag"]
    assert request("/", if_none_match=etag)["statusCode"] == 200


def test_head_has_the_headers_and_no_body():
    assert request("/", "HEAD") == request("/") | {"body": ""}


@pytest.mark.parametrize(
    "path", ["/missing", "/js", "/js/", "/../handler.py", "/%2e%2e/handler.py", "//", "/\0"]
)
def test_any_other_path_is_not_found(path):
    response = request(path)
    assert response["statusCode"] == json.loads(response["body"])["status"] == 404
    assert response["headers"]["Content-Type"] == "application/problem+json"


@pytest.mark.parametrize("method", ["POST", "PUT", "DELETE", "OPTIONS"])
def test_files_can_only_be_read(method):
    response = request("/", method)
    assert response["statusCode"] == 405
    assert response["headers"]["Allow"] == "GET, HEAD"
    assert response["headers"]["Content-Type"] == "application/problem+json"


@pytest.mark.parametrize("path", ["/", "/icon.svg", "/missing"])
def test_the_policy_allows_no_inline_code_and_no_other_host(path):
    headers = request(path)["headers"]
    policy = dict(part.split(" ", 1) for part in headers["Content-Security-Policy"].split("; "))
    assert policy.pop("require-trusted-types-for") == "'script'"
    assert policy["default-src"] == policy["frame-ancestors"] == "'none'"
    assert set(policy.values()) == {"'none'", "'self'"}
    assert headers["X-Content-Type-Options"] == "nosniff"


def test_the_handler_needs_only_the_standard_library():
    root = STATIC.parents[2]
    code = "import tocsin_functions.console.handler"
    result = subprocess.run([sys.executable, "-S", "-c", code], cwd=root, capture_output=True)
    assert result.returncode == 0, result.stderr
