"""A stand-in for Step Functions and Lambda that keeps AWS's documented rules.

It answers as boto3's clients do, so the product's own handling of replies and errors is tested.
"""

import json
import re
import threading
from collections import deque
from dataclasses import dataclass

from botocore.exceptions import ClientError, ReadTimeoutError


def aws_error(code, status=400):
    response = {
        "Error": {"Code": code, "Message": "no"},
        "ResponseMetadata": {"HTTPStatusCode": status},
    }
    return ClientError(response, "Call")


def timed_out():
    return ReadTimeoutError(endpoint_url="https://states.invalid")


@dataclass
class Execution:
    arn: str
    machine: str
    name: str
    text: str
    status: str = "RUNNING"
    output: str | None = None
    error: str | None = None

    @property
    def input(self):
        return json.loads(self.text)

    def describe(self):
        fields = {"executionArn": self.arn, "name": self.name, "status": self.status}
        details = {"output": self.output, "error": self.error}
        return fields | {name: value for name, value in details.items() if value is not None}


class StepFunctions:
    """Every name exists, unless it is in `missing`; those in `express` are Express workflows."""

    def __init__(self):
        self.executions = {}
        self.invocations = []
        self.missing = set()
        self.express = set()
        self.calls = []
        self._faults = deque()
        self._lock = threading.Lock()

    def fail_next(self, error, *, after_effect=False, times=1):
        self._faults.extend([(error, after_effect)] * times)

    def recover(self):
        self._faults.clear()

    def of(self, machine):
        return [one for one in self.executions.values() if one.machine == machine]

    def start_execution(self, stateMachineArn, name, input):  # noqa: N803
        return self._call(
            "start", stateMachineArn, lambda: self._start(stateMachineArn, name, input)
        )

    def describe_execution(self, executionArn):  # noqa: N803
        return self._call("describe", executionArn, lambda: self._find(executionArn).describe())

    def stop_execution(self, executionArn, error):  # noqa: N803
        def stop():
            execution = self._find(executionArn)
            if execution.status == "RUNNING":
                execution.status, execution.error = "ABORTED", error

        return self._call("stop", executionArn, stop)

    def invoke(self, FunctionName, InvocationType, Payload):  # noqa: N803
        def invoke():
            if FunctionName.split(":")[6] in self.missing:
                raise aws_error("ResourceNotFoundException", 404)
            self.invocations.append((FunctionName, InvocationType, json.loads(Payload)))

        return self._call("invoke", FunctionName, invoke)

    def _call(self, operation, arn, effect):
        with self._lock:
            self.calls.append((operation, arn))
            error, after_effect = self._faults.popleft() if self._faults else (None, True)
            reply = effect() if after_effect else None
        if error:
            raise error
        return reply

    def _start(self, machine_arn, name, text):
        parts = machine_arn.split(":")
        machine = parts[6]
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,80}", name):
            raise aws_error("InvalidName")
        if len(text.encode()) > 262_144:
            raise aws_error("ValidationException")
        if machine in self.missing:
            raise aws_error("StateMachineDoesNotExist")
        arn = ":".join([*parts[:5], "execution", machine, name])
        if machine in self.express:
            arn = ":".join([*parts[:5], "express", machine, name, str(len(self.calls))])
        if existing := self.executions.get(arn):
            if existing.status != "RUNNING" or existing.text != text:
                raise aws_error("ExecutionAlreadyExists")
        else:
            self.executions[arn] = Execution(arn, machine, name, text)
        return {"executionArn": arn}

    def _find(self, arn):
        if arn not in self.executions:
            raise aws_error("ExecutionDoesNotExist")
        return self.executions[arn]
