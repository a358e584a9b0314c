"""Records a store that holds some of everything, as the Redis commands that rebuild it.

When the storage format changes, run `python -m tests.integration.stores.record`. It adds a file;
the files of earlier formats are never changed.
"""

import json
import tempfile
from itertools import chain
from pathlib import Path

from tests.support.redis_server import RedisServer
from tests.support.step_functions import aws_error
from tests.support.system import TRIGGERS, System
from tocsin.model.records import FORMAT

PREFIX = "stored"
N = {"n": "{{data.n}}"}


def live_in(system):
    api_key = system.post("/api/admin/keys", {"name": "k", "role": "viewer"}).json["secret"]
    for provider in ("custom", "github"):
        system.post(
            "/api/admin/webhooks",
            {"name": provider, "provider": provider, "secret": "sample-secret-of-some-length"},
        ).expect(201)
    system.post(f"{TRIGGERS}/events/types/custom", {"type": "thing", "schema": {"required": ["n"]}})
    system.put("/api/admin/targets/work", {"max_concurrency": 1})
    system.trigger("plain", dedup_key="{{data.n}}", input_mapping=N)
    stages = {
        "threshold": {"count": 4, "within_seconds": 600},
        "debounce": {"seconds": 60},
        "throttle": {"limit": 1, "period_seconds": 60},
    }
    for stage, config in stages.items():
        system.trigger(stage, target_name=stage, input_mapping=N, **{stage: config})
    system.trigger("schedule", target_name="schedule", schedule_config={"cron": "1 8 * * *"})
    switch = {
        "watch_event_type": "thing",
        "within_seconds": 60,
        "key": "{{data.n}}",
        "recurring": False,
    }
    system.trigger("deadman", target_name="deadman", deadman_config=switch)
    system.aws.fail_next(aws_error("StateMachineDoesNotExist"))
    system.post("/api/admin/targets/gone/launch")
    system.dispatch()
    for n in (1, 2, 3):
        system.emit(data={"n": n}, id=str(n))
    system.dispatch()
    system.finish(*system.executions(), output={"done": True})
    system.emit(data={"n": 4})
    return api_key


def commands_for(node, key):
    match node.type(key):
        case "string":
            return [["SET", key, node.get(key)]]
        case "hash":
            return [["HSET", key, *item] for item in sorted(node.hgetall(key).items())]
        case "zset":
            return [
                ["ZADD", key, int(at), name]
                for name, at in node.zrange(key, 0, -1, withscores=True)
            ]
        case "stream":
            return [["XADD", key, at, *chain(*fields.items())] for at, fields in node.xrange(key)]


def main():
    with tempfile.TemporaryDirectory() as folder, RedisServer(Path(folder)) as server:
        system = System(server.url, prefix=PREFIX)
        api_key = live_in(system)
        with system.tocsin.store.single_node() as node:
            commands = [one for key in sorted(node.keys()) for one in commands_for(node, key)]
    with Path(__file__).with_name(f"format-{FORMAT}.jsonl").open("x") as file:
        file.writelines(json.dumps(line) + "\n" for line in [{"api_key": api_key}, *commands])


if __name__ == "__main__":
    main()
