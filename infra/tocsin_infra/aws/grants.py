"""Which function may do what to a target."""

from collections.abc import Mapping, Sequence
from typing import cast

from aws_cdk import ArnFormat, Fn, Stack
from aws_cdk import aws_iam as iam
from aws_cdk import aws_lambda as lambda_
from constructs import Construct

from tocsin_infra.aws import findings
from tocsin_infra.aws.machines import states_arn

CALLERS = {
    "states:StartExecution": ["dispatcher", "deadman"],
    "states:DescribeExecution": ["admin", "dispatcher", "outcome"],
    "states:StopExecution": ["admin"],
    "lambda:InvokeFunction": ["dispatcher", "deadman"],
}


class Grants:
    def __init__(self, scope: Construct, functions: Mapping[str, lambda_.Function]) -> None:
        self._scope = scope
        self._functions = functions

    def default_targets(self, prefix: str) -> None:
        """Everything named `<prefix>_<tenant>_<name>`."""
        name = f"{prefix}_*"
        reason = "Tenants and their targets come and go without a deployment."
        functions = Stack.of(self._scope).format_arn(
            service="lambda",
            resource="function",
            resource_name=name,
            arn_format=ArnFormat.COLON_RESOURCE_NAME,
        )
        machines = states_arn(self._scope, "stateMachine", name)
        self._allow("states:StartExecution", [machines], reason)
        self._allow("lambda:InvokeFunction", [functions], reason)
        self._follow(states_arn(self._scope, "execution", name), reason)

    def wait(self, arn: str) -> None:
        self._allow("states:StartExecution", [arn])

    def bound_workflow(self, tenant: str, arn: str) -> None:
        """Of a workflow's executions, only those that this tenant's firings started."""
        self._allow("states:StartExecution", [arn, unqualified(self._scope, arn)])
        self._follow(
            states_arn(self._scope, "execution", f"{_name_in(arn)}:{tenant}-*"),
            "An execution is named after its firing.",
        )

    def bound_function(self, arn: str) -> None:
        self._allow("lambda:InvokeFunction", [arn])

    def _follow(self, executions: str, reason: str) -> None:
        self._allow("states:DescribeExecution", [executions], reason)
        self._allow("states:StopExecution", [executions], reason)

    def _allow(self, action: str, resources: Sequence[str], wildcard_reason: str = "") -> None:
        for name in CALLERS[action]:
            role = cast(iam.Role, self._functions[name].role)
            role.add_to_policy(iam.PolicyStatement(actions=[action], resources=resources))
            if wildcard_reason:
                for resource in resources:
                    findings.accept_wildcard(role, resource, wildcard_reason)


def unqualified(scope: Construct, arn: str) -> str:
    """A state machine's ARN without its version or alias, as status events give it."""
    return states_arn(scope, "stateMachine", _name_in(arn))


def _name_in(arn: str) -> str:
    return Fn.select(6, Fn.split(":", arn))
