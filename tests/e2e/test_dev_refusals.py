"""When `tocsin dev` cannot run, it says why in one line, and exits."""

import socket
import subprocess

import pytest

from tests.support.dev import TOCSIN, clean_environment


@pytest.fixture
def refusal(tmp_path):
    def run(*flags, **settings):
        result = subprocess.run(
            [TOCSIN, "dev", "--port", "0", *map(str, flags)],
            cwd=tmp_path,
            env=clean_environment(**settings),
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert (result.returncode, result.stdout) == (2, "")
        (line,) = result.stderr.splitlines()
        return line

    return run


def test_data_that_another_dev_is_using(refusal, dev):
    assert f"(process {dev.process.pid}) is using {dev.data}" in refusal("--data", dev.data)
    assert dev.client.get("/healthz").status_code == 200


def test_a_port_in_use(refusal):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}: Address already in use" in refusal("--port", port)


@pytest.mark.parametrize(
    ("name", "value"), [("TOCSIN_LIMIT_TRIGGERS", "many"), ("WEBHOOK_SECRET_ARN", "arn:aws:x")]
)
def test_a_bad_setting(refusal, name, value):
    assert name in refusal(**{name: value})


@pytest.mark.parametrize(
    ("flag", "value"),
    [
        ("--redis-url", "user:hunter2@host"),
        ("--aws-endpoint", "host:4566"),
        ("--workflows", "none"),
    ],
)
def test_a_bad_flag(refusal, flag, value):
    line = refusal(flag, value)
    assert f"{flag} must" in line
    assert "hunter2" not in line


def test_data_that_is_not_a_folder(refusal, tmp_path):
    (tmp_path / ".tocsin").touch()
    assert "Cannot keep data in" in refusal()


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [("a.asl.json", '{"StartAt": "A",}', "line 1 column"), ("a.py", "def handler(", "line 1")],
)
def test_a_broken_workflow_file(refusal, tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    line = refusal("--workflows", tmp_path)
    assert str(tmp_path / name) in line
    assert cause in line
