"""A failed call to AWS, sorted by what to do next."""

from typing import Literal

Kind = Literal["passing", "throttled", "denied", "missing", "permanent"]

_KINDS: dict[str, Kind] = {
    "ThrottlingException": "throttled",
    "TooManyRequestsException": "throttled",
    "AccessDeniedException": "denied",
    "ExecutionDoesNotExist": "missing",
    "ResourceNotFoundException": "missing",
    "StateMachineDoesNotExist": "missing",
    "StateMachineDeleting": "permanent",
    "InvalidArn": "permanent",
    "InvalidName": "permanent",
    "InvalidExecutionInput": "permanent",
    "ValidationException": "permanent",
    "KmsAccessDeniedException": "permanent",
    "KmsInvalidStateException": "permanent",
    "InvalidParameterValueException": "permanent",
    "InvalidRequestContentException": "permanent",
    "RequestTooLargeException": "permanent",
    "RecursiveInvocationException": "permanent",
}


class TargetError(Exception):
    """`was_refused` means that the call certainly had no effect."""

    def __init__(self, code: str, message: str, *, was_refused: bool) -> None:
        super().__init__(f"{code}: {message}"[:1_000])
        self.code = code
        # What is not known to be permanent is tried again: a late start beats a lost one.
        self.kind = _KINDS.get(code, "passing")
        self.was_refused = was_refused
