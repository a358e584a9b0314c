"""The only code that knows the inside of moto, whose version is pinned for that reason."""

import io
import json
import logging
import threading
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Any

from botocore.exceptions import ClientError
from moto.stepfunctions.parser.api import StateMachineType
from moto.stepfunctions.parser.asl.component.state.exec.state_task import lambda_eval_utils
from moto.stepfunctions.parser.asl.component.state.wait.wait_function.timestamp import Timestamp
from moto.stepfunctions.parser.asl.eval import program_state
from moto.stepfunctions.parser.asl.eval.environment import Environment
from moto.stepfunctions.parser.asl.eval.evaluation_details import AWSExecutionDetails
from moto.stepfunctions.parser.asl.eval.event.event_manager import EventHistoryContext
from moto.stepfunctions.parser.asl.parse.asl_parser import AmazonStateLanguageParser
from moto.stepfunctions.parser.asl.utils.encoding import to_json_str
from moto.stepfunctions.parser.utils import TMP_THREADS

from tocsin_infra.local.emulator.errors import AwsError
from tocsin_infra.local.emulator.journal import Ending, Execution
from tocsin_infra.local.runtime import ACCOUNT, REGION
from tocsin_infra.local.workers import FunctionError

ROLE = f"arn:aws:iam::{ACCOUNT}:role/local"

# ANTLR's parsers share caches that are not made for threads.
_parsing = threading.Lock()

# It logs even errors that a workflow handles. The others are in the execution's ending.
logging.getLogger("moto.stepfunctions").setLevel(logging.CRITICAL)

# moto rounds the time left down to whole seconds and so wakes early, which AWS never does.
_seconds_left = Timestamp._get_wait_seconds
Timestamp._get_wait_seconds = lambda self, env: _seconds_left(self, env) + 1  # type: ignore[method-assign]


class LambdaTasks:
    """Stands in for the boto3 client, and its connection, that moto makes for each Lambda task.

    A burst of tasks would otherwise fill the emulator's endpoint and keep starts out of it.
    """

    def __init__(self, invoke: Callable[[str, Any], Any]) -> None:
        self._invoke = invoke

    def install(self) -> None:
        vars(lambda_eval_utils)["boto_client_for"] = lambda **_: self

    def invoke(self, **request: Any) -> dict[str, Any]:
        response: dict[str, Any] = {"StatusCode": 200, "ExecutedVersion": "$LATEST"}
        try:
            result = self._invoke(request["FunctionName"], json.loads(request.get("Payload", "{}")))
        except FunctionError as error:
            response["FunctionError"] = "Unhandled"
            result = error.payload
        except AwsError as error:
            refusal: Any = {
                "Error": {"Code": error.code, "Message": str(error)},
                "ResponseMetadata": {"HTTPStatusCode": error.status, "RequestId": "local"},
            }
            raise ClientError(refusal, "Invoke") from error
        return response | {"Payload": io.BytesIO(json.dumps(result).encode())}


def parse(definition: str) -> Any:
    """Raises ValueError, saying what is wrong with the definition."""
    machine = json.loads(definition)
    if not isinstance(machine, dict) or not isinstance(machine.get("States"), dict):
        raise ValueError("a workflow is an object with StartAt and States")
    try:
        with _parsing:
            program = AmazonStateLanguageParser.parse(definition)[0]
    except Exception as error:  # moto raises many kinds.
        raise ValueError(str(error)) from error
    if "JSONata" in (part.get("QueryLanguage") for part in (machine, *_states(machine))):
        raise ValueError("the emulator runs JSONPath workflows, not JSONata")
    _check_transitions(machine)
    return program


def has_tasks(definition: str) -> bool:
    return any(state.get("Type") == "Task" for state in _states(json.loads(definition)))


def _states(machine: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for state in machine.get("States", {}).values():
        if isinstance(state, dict):
            yield state
            for inner in _inner_machines(state):
                yield from _states(inner)


def _inner_machines(state: dict[str, Any]) -> list[dict[str, Any]]:
    inner = [*state.get("Branches", ()), state.get("ItemProcessor"), state.get("Iterator")]
    return [machine for machine in inner if isinstance(machine, dict)]


def _check_transitions(machine: dict[str, Any]) -> None:
    """AWS refuses these when the machine is created. moto would fail half-way through a run."""
    names = [machine["StartAt"]]
    for state in machine["States"].values():
        for step in (state, *state.get("Choices", ()), *state.get("Catch", ())):
            names += [step[field] for field in ("Next", "Default") if field in step]
        for inner in _inner_machines(state):
            _check_transitions(inner)
    for name in names:
        if name not in machine["States"]:
            raise ValueError(f"there is no state named {name!r}")


class Run:
    """One execution in the interpreter."""

    def __init__(self, execution: Execution, definition: str) -> None:
        self._definition = definition
        started = datetime.fromtimestamp(execution.started, UTC).isoformat(timespec="milliseconds")
        context: Any = {
            "Execution": {
                "Id": execution.arn,
                "Input": json.loads(execution.input),
                "Name": execution.name,
                "RoleArn": ROLE,
                "StartTime": started.replace("+00:00", "Z"),
            },
            "StateMachine": {"Id": execution.machine_arn, "Name": execution.machine},
        }
        self._environment = Environment(
            aws_execution_details=AWSExecutionDetails(ACCOUNT, REGION, ROLE),
            execution_type=StateMachineType.STANDARD,
            context=context,
            event_history_context=EventHistoryContext.of_program_start(),
            cloud_watch_logging_session=None,
            activity_store={},
        )
        # This marks it as running, so that a stop that comes before the first state counts.
        self._environment.next_state_name = ""

    def to_the_end(self) -> Ending:
        try:
            parse(self._definition).eval(self._environment)
        except Exception as error:
            return Ending("FAILED", error="States.Runtime", cause=str(error))
        finally:
            TMP_THREADS.clear()  # moto keeps every thread that it ever started.
        state = self._environment.program_state()
        if isinstance(state, program_state.ProgramEnded):
            output = to_json_str(self._environment.states.get_input(), separators=(",", ":"))
            return Ending("SUCCEEDED", output=output)
        if isinstance(state, program_state.ProgramError):
            details = state.error or {}
            return Ending("FAILED", error=details.get("error"), cause=details.get("cause"))
        if isinstance(state, program_state.ProgramTimedOut):
            return Ending("TIMED_OUT", error="States.Timeout")
        return Ending("ABORTED")

    def stop(self) -> None:
        self._environment.set_stop(datetime.now(UTC), cause=None, error=None)
