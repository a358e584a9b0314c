"""A user's CDK app, with Tocsin in its existing-Redis form and one of each kind of connection."""

import json
import platform
from pathlib import Path

from aws_cdk import App, CfnOutput, Stack
from aws_cdk import aws_events as events
from aws_cdk import aws_iam as iam
from aws_cdk import aws_lambda as lambda_
from aws_cdk import aws_secretsmanager as secretsmanager
from aws_cdk import aws_stepfunctions as sfn

from tocsin_infra.aws import ExistingRedis, Tocsin
from tocsin_infra.aws.app import CDK_FLAGS

TENANT = "acme"

# The emulator runs a bundle as a process of this machine.
ARCHITECTURE = (
    lambda_.Architecture.X86_64 if platform.machine() == "x86_64" else lambda_.Architecture.ARM_64
)

NOTIFY = """
import json
def handler(event, context):
    print(json.dumps({"message": "notified", "input": event}))
"""


def synthesise(directory: Path, redis_urls: dict[str, str], password_arn: str) -> dict[str, dict]:
    """Return the template of each prefix."""
    app = App(outdir=str(directory), context=CDK_FLAGS | {"aws:cdk:disable-asset-staging": True})
    for prefix, url in redis_urls.items():
        _add_stack(app, prefix, url, password_arn)
    app.synth()
    return {
        prefix: json.loads((directory / f"{prefix}.template.json").read_text())
        for prefix in redis_urls
    }


def _add_stack(app: App, prefix: str, redis_url: str, password_arn: str) -> None:
    stack = Stack(app, prefix)
    password = secretsmanager.Secret.from_secret_complete_arn(stack, "Password", password_arn)
    tocsin = Tocsin(
        stack,
        "Tocsin",
        prefix=prefix,
        store=ExistingRedis(redis_url, password),
        architecture=ARCHITECTURE,
    )
    review = sfn.StateMachine(
        stack,
        "Review",
        definition_body=sfn.DefinitionBody.from_chainable(
            sfn.Pass(stack, "Approve", parameters={"approved.$": "$.number"})
        ),
    )
    slow = sfn.StateMachine(
        stack,
        "Slow",
        definition_body=sfn.DefinitionBody.from_chainable(
            sfn.Wait(stack, "Pause", time=sfn.WaitTime.seconds_path("$.seconds"))
        ),
    )
    notify = lambda_.Function(
        stack,
        "Notify",
        function_name=f"notify-{prefix}",
        runtime=lambda_.Runtime.PYTHON_3_14,
        handler="index.handler",
        code=lambda_.Code.from_inline(NOTIFY),
    )
    sender = iam.Role(stack, "Sender", assumed_by=iam.AccountRootPrincipal())
    other_sender = iam.Role(stack, "OtherSender", assumed_by=iam.AccountRootPrincipal())

    tocsin.bind_target(TENANT, "review", review)
    tocsin.bind_target(TENANT, "slow", slow)
    tocsin.bind_target(TENANT, "notify", notify)
    tocsin.forward(TENANT, events.EventPattern(source=["aws.s3"], detail_type=["Object Created"]))
    outputs = {
        "ApiId": tocsin.api.api_id,
        "Review": review.state_machine_arn,
        "Sender": sender.role_arn,
        "Bus": tocsin.grant_emit(sender, TENANT),
        "OtherBus": tocsin.grant_emit(other_sender, "other"),
    }
    for name, value in outputs.items():
        CfnOutput(stack, f"{name}Output", value=value).override_logical_id(f"Our{name}")
