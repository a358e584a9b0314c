"""Lambda's Invoke, for the functions in the workflow folder and for `deadman`."""

import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from tocsin_infra.local.emulator.errors import AwsError
from tocsin_infra.local.emulator.journal import Journal
from tocsin_infra.local.emulator.workflow_folder import FUNCTION, WorkflowFolder
from tocsin_infra.local.processes import Launcher
from tocsin_infra.local.workers import Function, FunctionError

TIMEOUT_SECONDS = 900
# A name, a partial ARN or an ARN, with or without a version or alias.
FUNCTION_NAME = re.compile(r"(?:.*:function:)?([^:]*).*", re.DOTALL)


class Lambdas:
    def __init__(
        self, launcher: Launcher, journal: Journal, folder: WorkflowFolder, own: dict[str, Function]
    ) -> None:
        self._launcher = launcher
        self._journal = journal
        self._folder = folder
        self._own = own
        self._loaded: dict[Path, tuple[bytes, Function]] = {}
        self._lock = threading.Lock()
        self._background = ThreadPoolExecutor(max_workers=64)

    def resume(self) -> None:
        for invocation in self._journal.queued_invocations():
            self._background.submit(self._run_queued, *invocation)

    def invoke(self, reference: str, event: Any) -> Any:
        name = FUNCTION_NAME.sub(r"\1", reference, count=1)
        return (self._own.get(name) or self._load(self._file(name))).invoke(name, event)

    def queue(self, reference: str, event: Any) -> None:
        name = FUNCTION_NAME.sub(r"\1", reference, count=1)
        self._file(name)
        text = json.dumps(event)
        self._background.submit(
            self._run_queued, self._journal.queue_invocation(name, text), name, text
        )

    def _run_queued(self, number: int, name: str, event: str) -> None:
        try:
            self.invoke(name, json.loads(event))
        except (FunctionError, AwsError) as error:
            record = {"level": "ERROR", "message": f"{name} failed", "error": str(error)}
            self._launcher.on_line(json.dumps(record))
        self._journal.forget_invocation(number)

    def _file(self, name: str) -> Path:
        file = self._folder.find(name, FUNCTION)
        if file is None:
            raise AwsError("ResourceNotFoundException", f"Function not found: {name}", 404)
        return file

    def _load(self, file: Path) -> Function:
        source = file.read_bytes()
        with self._lock:
            loaded_source, function = self._loaded.get(file, (None, None))
            if function is None or loaded_source != source:
                if function:
                    function.retire()
                function = Function(self._labelled(file.stem), str(file), TIMEOUT_SECONDS)
                function.start_worker()
                self._loaded[file] = (source, function)
            return function

    def _labelled(self, name: str) -> Launcher:
        def on_line(text: str) -> None:
            record = {"message": "function output", "function": name, "text": text}
            self._launcher.on_line(json.dumps(record))

        return replace(self._launcher, on_line=on_line)
