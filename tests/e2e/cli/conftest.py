import json
import shlex

import pytest
from typer.testing import CliRunner

from tocsin.client import Client
from tocsin_cli.main import app


class Shell:
    """Runs commands in this process, as the operator, in one tenant."""

    def __init__(self, environment):
        self.environment = environment

    def __call__(self, line, code=0, input=None, **environment):
        result = CliRunner().invoke(
            app, shlex.split(line), input, self.environment | environment, catch_exceptions=False
        )
        assert result.exit_code == code, result.output
        return result

    def json(self, line, **more):
        return json.loads(self(f"{line} --json", **more).stdout)

    def apply(self, flags="", code=0, **lists):
        return self(f"apply - {flags}", code, json.dumps(lists))


@pytest.fixture
def tocsin(dev, tenant, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Shell({"TOCSIN_URL": dev.url, "TOCSIN_TOKEN": dev.key, "TOCSIN_TENANT": tenant})


@pytest.fixture
def client(dev, tenant):
    with Client(dev.url, dev.key, tenant) as connected:
        yield connected
