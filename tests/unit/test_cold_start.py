import subprocess
import sys

LIST_MODULES = "import sys, tocsin_functions.emit.handler; print(*sys.modules)"


def test_emit_does_not_load_what_only_deciding_and_launching_need(monkeypatch):
    monkeypatch.setenv("TOCSIN_REDIS_URL", "redis://127.0.0.1:1")
    loaded = set(subprocess.check_output([sys.executable, "-c", LIST_MODULES], text=True).split())
    assert "tocsin.service.pipeline.accept" in loaded
    assert not loaded & {"tocsin.model.trigger", "boto3", "duckdb", "httpx", "jsonata"}
