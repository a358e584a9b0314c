"""The inside of a worker process: what Lambda's Python runtime does, over a socket.

`python -m tocsin_infra.local.runtime CHANNEL HANDLER`, where HANDLER is a module or a `.py` file.
Each message is a line of JSON. The first reply says whether the handler could be imported.
"""

import importlib
import importlib.util
import json
import os
import socket
import sys
import threading
import time
import traceback
import uuid
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

ACCOUNT = "123456789012"
REGION = "us-east-1"


class Context:
    function_version = "$LATEST"
    memory_limit_in_mb = 1024
    log_stream_name = "local"
    identity = client_context = None

    def __init__(self, function_name: str, timeout_seconds: float) -> None:
        self.function_name = function_name
        self.invoked_function_arn = f"arn:aws:lambda:{REGION}:{ACCOUNT}:function:{function_name}"
        self.log_group_name = f"/aws/lambda/{function_name}"
        self.aws_request_id = str(uuid.uuid4())
        self._ends = time.monotonic() + timeout_seconds

    def get_remaining_time_in_millis(self) -> int:
        return max(0, int((self._ends - time.monotonic()) * 1000))


def main(channel: socket.socket, handler: str) -> None:
    try:
        module = _load(handler)
    except Exception as error:
        channel.sendall(_failure(error))
        return
    background: list[threading.Thread] = []
    with suppress(ConnectionError):
        channel.sendall(b'{"result": null}\n')
        for line in channel.makefile("rb"):
            request = json.loads(line)
            if request["reply"]:
                channel.sendall(_invoke(module, request))
            else:
                background = [thread for thread in background if thread.is_alive()]
                background.append(threading.Thread(target=_invoke, args=[module, request]))
                background[-1].start()
    if background:
        module.stop()
        for thread in background:
            thread.join()


def _load(handler: str) -> ModuleType:
    if not handler.endswith(".py"):
        return importlib.import_module(handler)
    file = Path(handler)
    # Last on the path and under another name, so that a function named `email` shadows nothing.
    sys.path.append(str(file.parent))
    sys.dont_write_bytecode = True
    specification = importlib.util.spec_from_file_location("lambda_function", file)
    assert specification is not None
    assert specification.loader is not None
    module = sys.modules[specification.name] = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    if not callable(getattr(module, "handler", None)):
        raise AttributeError(f"{file.name} has no function handler(event, context)")
    return module


def _invoke(module: ModuleType, request: dict[str, Any]) -> bytes:
    context = Context(request["name"], request["timeout"])
    try:
        return json.dumps({"result": module.handler(request["event"], context)}).encode() + b"\n"
    except Exception as error:
        return _failure(error)


def _failure(error: Exception) -> bytes:
    details = {"errorType": type(error).__name__, "errorMessage": str(error)}
    # A refusal that is worded for the user needs no traceback.
    if details["errorType"] != "StartupError":
        traceback.print_exception(error)
    return json.dumps({"error": details}).encode() + b"\n"


if __name__ == "__main__":
    connection = socket.socket(fileno=int(sys.argv[1]))
    connection.set_inheritable(False)
    main(connection, sys.argv[2])
    os._exit(0)  # As on Lambda, threads that a handler left behind do not keep it alive.
