"""EventBridge rules that carry events to the functions."""

import json
from typing import cast

from aws_cdk import Duration, RemovalPolicy, Stack
from aws_cdk import aws_events as events
from aws_cdk import aws_events_targets as event_targets
from aws_cdk import aws_iam as iam
from aws_cdk import aws_lambda as lambda_
from aws_cdk import aws_sqs as sqs
from constructs import Construct

from tocsin_infra.aws import findings

FINAL_STATUSES = ["SUCCEEDED", "FAILED", "TIMED_OUT", "ABORTED"]


def dead_letter_queue(scope: Construct, prefix: str) -> sqs.Queue:
    queue = sqs.Queue(
        scope,
        "DeadLetters",
        queue_name=f"{prefix}-dead-letters",
        retention_period=Duration.days(14),
        encryption=sqs.QueueEncryption.SQS_MANAGED,
        enforce_ssl=True,
        removal_policy=RemovalPolicy.DESTROY,
    )
    # One statement for all rules: with one for each, as CDK would write it, the policy is full
    # at twenty.
    any_rule = Stack.of(scope).format_arn(service="events", resource="rule", resource_name="*")
    queue.add_to_resource_policy(
        iam.PolicyStatement(
            principals=[iam.ServicePrincipal("events.amazonaws.com")],
            actions=["sqs:SendMessage"],
            resources=[queue.queue_arn],
            conditions={"ArnLike": {"aws:SourceArn": any_rule}},
        )
    )
    findings.accept(queue, "SQS3", "This is the dead-letter queue.")
    return queue


def finished(**detail: object) -> events.EventPattern:
    """Executions that have ended, and that match `detail` too."""
    return events.EventPattern(
        source=["aws.states"],
        detail_type=["Step Functions Execution Status Change"],
        detail={"status": FINAL_STATUSES, **detail},
    )


def route(
    scope: Construct,
    id: str,
    *,
    pattern: events.EventPattern,
    function: lambda_.IFunction,
    dead_letters: sqs.IQueue,
    bus: events.IEventBus | None = None,
) -> events.Rule:
    rule = events.Rule(
        scope,
        id,
        event_bus=bus,
        event_pattern=pattern,
        targets=[event_targets.LambdaFunction(function)],
    )
    _set_on_target(rule, "DeadLetterConfig", {"Arn": dead_letters.queue_arn})
    return rule


def address_to(rule: events.Rule, tenant: str, kind: str) -> None:
    """Wrap each event with its tenant. The sender writes only what is inside `event`."""
    template = (
        f'{{"tenant": {json.dumps(tenant)}, "kind": {json.dumps(kind)}, '
        '"event": <aws.events.event.json>}'
    )
    _set_on_target(rule, "InputTransformer", {"InputTemplate": template})


def _set_on_target(rule: events.Rule, name: str, value: object) -> None:
    cast(events.CfnRule, rule.node.default_child).add_property_override(f"Targets.0.{name}", value)
