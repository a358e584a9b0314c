"""What any release stored still opens, and its unfinished work goes on."""

import hashlib
import hmac
import json
from pathlib import Path

import pytest

from tests.support.system import TRIGGERS

STORES = Path(__file__).with_name("stores")
SECRET = "sample-secret-of-some-length"


@pytest.fixture(params=["format-1.jsonl"])
def api_key(request, system):
    """Puts the recorded store under the system, and gives the API key that it holds."""
    header, *commands = map(json.loads, (STORES / request.param).read_text().splitlines())
    for command, key, *rest in commands:
        system.tocsin.store.call(command, key.replace("stored", system.settings.prefix, 1), *rest)
    return header["api_key"]


def test_definitions_and_history_open(system, api_key):
    triggers = system.get(TRIGGERS, token=api_key)["items"]
    assert [one["is_active"] for one in triggers] == [True] * 6
    assert system.get("/api/admin/targets/work")["max_concurrency"] == 1
    assert system.post("/api/events", {"type": "thing"}).json["warnings"]
    assert system.firings("status=succeeded")[0]["output"] == {"done": True}
    assert system.statuses("target=gone") == ["dead"]
    first = system.events("thing")[0]["position"]
    assert system.verdicts(first, trigger="plain") == ["fired"]
    assert system.emit(data={"n": 1}, id="1") == first


@pytest.mark.usefixtures("api_key")
def test_webhook_secrets_still_work(system):
    signature = "sha256=" + hmac.new(SECRET.encode(), b"{}", hashlib.sha256).hexdigest()
    proofs = {"custom": {"X-Webhook-Secret": SECRET}, "github": {"X-Hub-Signature-256": signature}}
    for name, headers in proofs.items():
        system.post(f"/api/webhooks/events/default/{name}", b"{}", headers=headers).expect(202)


@pytest.mark.usefixtures("api_key")
def test_unfinished_work_goes_on(system):
    repeat = system.emit(data={"n": 1})
    system.run(61)
    assert system.verdicts(repeat, trigger="plain") == ["deduplicated"]
    started = {name: system.inputs(name) for name in ("work", "threshold", "debounce", "throttle")}
    assert started == {
        "work": [{"n": 2}],
        "threshold": [{"n": 4}],
        "debounce": [{"n": 1}],
        "throttle": [{"n": 2}],
    }
    assert (len(system.executions("schedule")), len(system.executions("deadman"))) == (1, 4)
