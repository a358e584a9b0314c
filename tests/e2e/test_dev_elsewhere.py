"""`tocsin dev` with a Redis and an AWS endpoint that it did not start."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil
import pytest

from tests.support.dev import Dev, create_trigger, emit, firings, until
from tests.support.redis_server import RedisServer


class Endpoint(BaseHTTPRequestHandler):
    """A Step Functions whose every execution has succeeded, and which sends no status event."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        action = self.headers["X-Amz-Target"].split(".")[1]
        self.server.calls.append((action, request))
        if action == "StartExecution":
            machine = request["stateMachineArn"].replace(":stateMachine:", ":execution:")
            answer = {"executionArn": f"{machine}:{request['name']}", "startDate": time.time()}
        else:
            answer = {**request, "status": "SUCCEEDED", "output": "7", "stopDate": time.time()}
        body = json.dumps(answer).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint():
    with ThreadingHTTPServer(("127.0.0.1", 0), Endpoint) as server:
        server.calls = []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_on_a_cluster_that_goes_down_it_answers_503_and_then_resumes(tmp_path):
    options = ["--appendonly", "yes", "--appendfsync", "always"]
    with (
        RedisServer(tmp_path, cluster=True, options=options) as redis,
        Dev(flags=["--redis-url", redis.url]) as dev,
    ):
        assert not (dev.data / "redis").exists()
        create_trigger(dev.client, "flow", "a.b", "echo")
        emit(dev.client, "a.b")
        until(lambda: firings(dev.client, status="succeeded"))

        redis.kill()
        assert dev.client.get("/healthz").status_code == 503
        refusal = dev.client.post("/api/events", json={"type": "a.b"})
        assert (refusal.status_code, "retry-after" in refusal.headers) == (503, True)

        redis.start()
        until(lambda: dev.client.post("/api/events", json={"type": "a.b", "id": "2"}).is_success)
        until(lambda: len(firings(dev.client, status="succeeded")) == 2, 60)


def test_two_share_a_redis_and_an_endpoint_and_one_takes_over(tmp_path, endpoint):
    settings = {"TOCSIN_OPERATOR_KEY": "a key of the operator's own", "TOCSIN_PREFIX": "stage"}
    with RedisServer(tmp_path) as redis:
        flags = ["--redis-url", redis.url, "--aws-endpoint", endpoint.url]
        with Dev(flags, settings) as first, Dev(flags, settings, first.data) as second:
            assert first.key not in first.output
            children = psutil.Process(first.process.pid).children(recursive=True)
            assert not any("emulator" in " ".join(child.cmdline()) for child in children)
            create_trigger(first.client, "flow", "a.b", "report", input_mapping={"n": "{{data.n}}"})
            emit(first.client, "a.b", {"n": 1})
            until(lambda: firings(first.client, status="started"))
            second.kill()
            emit(first.client, "a.b", {"n": 2})
            until(lambda: len(firings(first.client, status="succeeded")) == 2, 90)

    assert {action for action, _ in endpoint.calls} == {"StartExecution", "DescribeExecution"}
    starts = [request for action, request in endpoint.calls if action == "StartExecution"]
    assert [json.loads(start["input"]) for start in starts] == [{"n": 1}, {"n": 2}]
    assert {start["stateMachineArn"] for start in starts} == {
        "arn:aws:states:us-east-1:123456789012:stateMachine:stage_default_report"
    }
