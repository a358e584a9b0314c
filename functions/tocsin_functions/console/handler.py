"""Serves the console's files. It needs no secret, no store and only the standard library."""

import hashlib
import json
from http import HTTPStatus
from pathlib import Path
from typing import Any

Message = dict[str, Any]

STATIC = Path(__file__).parent / "static"

CONTENT_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
}

# Trusted Types with no policy make `innerHTML` and its kin throw, so a payload cannot become
# markup even through a mistake in the console's own code.
CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)

SECURITY_HEADERS = {
    "Content-Security-Policy": CONTENT_SECURITY_POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Permissions-Policy": "camera=(), geolocation=(), microphone=()",
    "Referrer-Policy": "no-referrer",
    "Strict-Transport-Security": "max-age=31536000",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}

# A request's path is only ever looked up here, never joined to a directory.
FILES = {"/": STATIC / "index.html"} | {
    f"/{file.relative_to(STATIC).as_posix()}": file
    for file in STATIC.rglob("*")
    if file.suffix in CONTENT_TYPES
}


def handler(event: Message, context: object) -> Message:
    method = event["requestContext"]["http"]["method"]
    response = _answer(method, event["rawPath"], event.get("headers") or {})
    return response | {"body": ""} if method == "HEAD" else response


def _answer(method: str, path: str, headers: dict[str, str]) -> Message:
    if path not in FILES:
        return _problem(HTTPStatus.NOT_FOUND, "Nothing is served at this path.", {})
    if method not in ("GET", "HEAD"):
        detail = "The console's files can only be read. The API is under /api/."
        return _problem(HTTPStatus.METHOD_NOT_ALLOWED, detail, {"Allow": "GET, HEAD"})
    return _file(FILES[path], headers.get("if-none-match", ""))


def _file(file: Path, if_none_match: str) -> Message:
    content = file.read_bytes()
    etag = f'"{hashlib.sha256(content).hexdigest()[:32]}"'
    # Always revalidated, so that a page loaded after a deployment holds no module from before it.
    caching = {"ETag": etag, "Cache-Control": "no-cache"}
    if {etag, "*"} & {tag.strip().removeprefix("W/") for tag in if_none_match.split(",")}:
        return _response(HTTPStatus.NOT_MODIFIED, caching, "")
    headers = caching | {"Content-Type": CONTENT_TYPES[file.suffix]}
    return _response(HTTPStatus.OK, headers, content.decode())


def _problem(status: HTTPStatus, detail: str, headers: dict[str, str]) -> Message:
    body = json.dumps({"title": status.phrase, "status": status.value, "detail": detail})
    return _response(status, headers | {"Content-Type": "application/problem+json"}, body)


def _response(status: HTTPStatus, headers: dict[str, str], body: str) -> Message:
    return {
        "statusCode": status.value,
        "headers": SECURITY_HEADERS | headers,
        "body": body,
        "isBase64Encoded": False,
    }
