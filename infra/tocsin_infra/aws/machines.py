"""The state machines that Tocsin itself deploys."""

from collections.abc import Mapping

from aws_cdk import ArnFormat, Stack
from aws_cdk import aws_iam as iam
from aws_cdk import aws_stepfunctions as sfn
from constructs import Construct

from tocsin_infra.aws import findings


def states_arn(scope: Construct, resource: str, name: str) -> str:
    return Stack.of(scope).format_arn(
        service="states",
        resource=resource,
        resource_name=name,
        arn_format=ArnFormat.COLON_RESOURCE_NAME,
    )


def standard_machine(
    scope: Construct,
    id: str,
    name: str,
    definition: str,
    policies: Mapping[str, iam.PolicyDocument] | None = None,
) -> sfn.StateMachine:
    role = iam.Role(
        scope,
        f"{id}Role",
        assumed_by=iam.ServicePrincipal("states.amazonaws.com"),
        inline_policies=policies,
    )
    machine = sfn.StateMachine(
        scope,
        id,
        state_machine_name=name,
        definition_body=sfn.DefinitionBody.from_string(definition),
        role=role,
    )
    findings.accept(
        machine,
        "SF1",
        "Step Functions keeps each execution's history for 90 days. Logging it as well would "
        "need the right to change any log group's policy.",
    )
    findings.accept(machine, "SF2", "It makes at most one call, so a trace would add nothing.")
    return machine
