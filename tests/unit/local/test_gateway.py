import base64
import json
import socket

import httpx
import pytest

from tocsin_infra.local.gateway import PAYLOAD_BYTES
from tocsin_infra.local.gateway_server import GatewayServer
from tocsin_infra.local.workers import TIMED_OUT, FunctionError


class Functions:
    """Records what the gateway invokes, and answers with `answer`."""

    def __init__(self):
        self.calls = []
        self.answer = {"statusCode": 200, "body": "ok"}

    async def __call__(self, function, event):
        self.calls.append((function, event))
        if isinstance(self.answer, Exception):
            raise self.answer
        return self.answer

    @property
    def event(self):
        return self.calls[-1][1]


@pytest.fixture
def functions():
    return Functions()


@pytest.fixture
def server(functions):
    return GatewayServer(functions)


@pytest.fixture
def client(server):
    listener = socket.create_server(("127.0.0.1", 0))
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    server.serve(listener)
    with httpx.Client(base_url=url, trust_env=False) as client:
        yield client
    server.stop_serving()


@pytest.mark.parametrize(
    ("path", "function"),
    [
        ("/api/events", "emit"),
        ("/api/events/", "emit"),
        ("/api/admin/triggers/events/emit/?x=1", "emit"),
        ("/api/webhooks/events/acme/github", "webhook"),
        ("/api/admin/webhooks", "admin"),
        ("/api/events/more", "admin"),
        ("/healthz", "admin"),
        ("/metrics", "admin"),
        ("/openapi.json", "admin"),
        ("/", "console"),
        ("/apiary", "console"),
        ("/a%0Ab", "console"),
    ],
)
def test_a_path_goes_to_the_function_that_has_it_on_aws(client, functions, path, function):
    client.put(path)
    assert functions.calls[0][0] == function


def test_the_path_is_decoded_once_the_query_stays_raw_and_repeats_are_joined(client, functions):
    client.get(
        "/api/a%2Fb%20c%2541?k=1&k=2&empty=&q=%C3%A9+x", headers=[("X-A", "1"), ("x-a", "2")]
    )
    event = functions.event
    assert event["rawPath"] == "/api/a/b c%41"
    assert event["rawQueryString"] == "k=1&k=2&empty=&q=%C3%A9+x"
    assert event["queryStringParameters"] == {"k": "1,2", "empty": "", "q": "é x"}
    assert event["headers"]["x-a"].replace(" ", "") == "1,2"
    assert "body" not in event


@pytest.mark.parametrize(
    ("content_type", "body", "is_encoded"),
    [
        ("application/json; charset=utf-8", '{"é": 1}\r\n'.encode(), False),
        ("text/plain", b"hello", False),
        ("text/plain", b"\xff\xfe", True),
        ("application/x-www-form-urlencoded", b'{"a": "b+c%20"}', True),
        ("application/octet-stream", b"\x00\x01", True),
    ],
)
def test_a_body_arrives_with_its_very_bytes(client, functions, content_type, body, is_encoded):
    client.post("/api/events", content=body, headers={"Content-Type": content_type})
    event = functions.event
    assert event["isBase64Encoded"] is is_encoded
    assert (base64.b64decode(event["body"]) if is_encoded else event["body"].encode()) == body


@pytest.mark.parametrize(
    "headers",
    [
        {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": "AA"},
        {"Expect": "100-continue"},
        {"Content-Encoding": "gzip"},
        {"Authorization": "x" * 10_000},
    ],
    ids=["as Java sends it", "as curl sends a large one", "compressed", "with a long token"],
)
def test_a_body_arrives_as_it_is_whatever_the_client_asks_for(client, functions, headers):
    answer = client.post("/api/events", content="hi", headers=headers | {"Content-Type": "text/x"})
    assert (answer.status_code, functions.event["body"]) == (200, "hi")


@pytest.mark.parametrize(
    "head",
    ["GET /?token=a-secret&host=münchen HTTP/1.1", "GET / HTTP/1.1\r\nAuthorization: a-secret\r"],
)
def test_a_malformed_request_is_refused_and_not_logged(client, caplog, head):
    with socket.create_connection((client.base_url.host, client.base_url.port), 30) as sender:
        sender.sendall(f"{head}\r\nHost: here\r\n\r\n".encode())
        assert sender.recv(100).split()[1] == b"400"
    assert "a-secret" not in caplog.text


def test_a_chunked_body_arrives_whole(client, functions):
    client.post("/api/events", content=iter([b"a", b"b"]), headers={"Content-Type": "text/plain"})
    assert functions.event["body"] == "ab"


@pytest.mark.parametrize(
    ("content_type", "body"),
    [
        ("text/plain", b"x" * (PAYLOAD_BYTES + 1)),
        ("text/plain", "é".encode() * PAYLOAD_BYTES),
        ("application/octet-stream", b"x" * (PAYLOAD_BYTES - 1)),
    ],
    ids=["text", "two-byte text", "larger once encoded"],
)
def test_a_request_too_large_for_lambda_reaches_no_function(client, functions, content_type, body):
    response = client.post("/api/events", content=body, headers={"Content-Type": content_type})
    assert response.status_code == 413
    assert response.headers["content-type"] == "application/problem+json"
    assert functions.calls == []


def test_a_binary_answer_is_decoded_and_head_leaves_it_out(client, functions):
    functions.answer = {"statusCode": 200, "body": "AP8=", "isBase64Encoded": True}
    assert client.head("/").headers["content-length"] == "2"
    assert client.get("/").content == b"\x00\xff"


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        (FunctionError("KeyError", "a-secret"), 500),
        (FunctionError(TIMED_OUT, "a-secret"), 503),
        ({"statusCode": 200, "body": "x" * (PAYLOAD_BYTES + 1)}, 500),
    ],
)
def test_a_failed_function_gives_a_problem_without_its_message(client, functions, answer, status):
    functions.answer = answer
    response = client.get("/healthz")
    assert response.status_code == json.loads(response.text)["status"] == status
    assert "a-secret" not in response.text


def test_a_request_during_the_stop_is_told_so(client, server, functions):
    functions.answer = FunctionError("Runtime.ExitError", "ended")
    server.close()
    answer = client.post("/api/events")
    assert (answer.status_code, answer.json()["detail"]) == (503, "Tocsin is stopping.")
