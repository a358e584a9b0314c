"""The emulator's endpoint. Calls to other AWS services, from a workflow's tasks, go to moto."""

import json
import re
from collections.abc import Iterable
from functools import cached_property
from http.client import responses as reasons
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from tocsin_infra.local.emulator.errors import AwsError
from tocsin_infra.local.emulator.lambdas import Lambdas
from tocsin_infra.local.emulator.step_functions import StepFunctions
from tocsin_infra.local.workers import FunctionError

INVOKE_PATH = re.compile(r"/2015-03-31/functions/(.+)/invocations")
STEP_FUNCTIONS = "AWSStepFunctions."

Answer = tuple[int, dict[str, str], Any]


class Api:
    def __init__(self, step_functions: StepFunctions, lambdas: Lambdas) -> None:
        self._lambdas = lambdas
        self._actions = {
            "StartExecution": step_functions.start_execution,
            "DescribeExecution": step_functions.describe_execution,
            "StopExecution": step_functions.stop_execution,
        }

    def __call__(self, request: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        try:
            answer = self._answer(request)
        except AwsError as error:
            details = {"__type": error.code, "message": str(error)}
            answer = error.status, {"X-Amzn-ErrorType": error.code}, details
        if answer is None:
            return self._moto(request, start_response)
        status, headers, value = answer
        body = b"" if status == 202 else json.dumps(value).encode()
        headers |= {
            "Content-Type": "application/json",
            "Content-Length": str(len(body)),
            "X-Amzn-RequestId": "local",
        }
        start_response(f"{status} {reasons[status]}", list(headers.items()))
        return [body]

    def _answer(self, request: WSGIEnvironment) -> Answer | None:
        # A web page cannot set this header without asking first, so it cannot run a function.
        if not request.get("HTTP_AUTHORIZATION", "").startswith("AWS4-"):
            raise AwsError("MissingAuthenticationToken", "The request is not signed", 403)
        target = request.get("HTTP_X_AMZ_TARGET", "")
        if target.startswith(STEP_FUNCTIONS):
            action = target.removeprefix(STEP_FUNCTIONS)
            if action not in self._actions:
                raise AwsError("UnknownOperationException", f"tocsin dev does not emulate {action}")
            return 200, {}, self._actions[action](_read_json(request))
        if path := INVOKE_PATH.fullmatch(request["PATH_INFO"]):
            return self._invoke(path[1], request)
        return None

    def _invoke(self, function: str, request: WSGIEnvironment) -> Answer:
        if request.get("HTTP_X_AMZ_INVOCATION_TYPE") == "Event":
            self._lambdas.queue(function, _read_json(request))
            return 202, {}, None
        headers = {"X-Amz-Executed-Version": "$LATEST"}
        try:
            return 200, headers, self._lambdas.invoke(function, _read_json(request))
        except FunctionError as error:
            return 200, headers | {"X-Amz-Function-Error": "Unhandled"}, error.payload

    @cached_property
    def _moto(self) -> WSGIApplication:
        from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app

        return DomainDispatcherApplication(create_backend_app)


def _read_json(request: WSGIEnvironment) -> Any:
    try:
        return json.loads(request["wsgi.input"].read() or b"{}")
    except ValueError as error:
        raise AwsError("InvalidRequestContentException", f"Not JSON: {error}") from error
