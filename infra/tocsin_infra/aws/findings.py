"""The cdk-nag findings that Tocsin accepts, each with its reason.

They are recorded through CDK itself, so that they hold in any app that runs cdk-nag.
"""

import json
from typing import Any

import jsii
from aws_cdk import Acknowledgment, Stack, Validations
from constructs import Construct, IValidation


def accept(construct: Construct, rule: str, reason: str) -> None:
    Validations.of(construct).acknowledge(Acknowledgment(id=f"AwsSolutions-{rule}", reason=reason))


def accept_wildcard(role: Construct, resource: str, reason: str) -> None:
    """Accept this one wildcard, so that any other on the role is still reported."""
    role.node.add_validation(_Wildcard(role, resource, reason))


@jsii.implements(IValidation)
class _Wildcard:
    """A validation only for its timing: a reference to another stack has its final form by then."""

    def __init__(self, role: Construct, resource: str, reason: str) -> None:
        self._role, self._resource, self._reason = role, resource, reason

    def validate(self) -> list[str]:
        spelt = _spell(Stack.of(self._role).resolve(self._resource))
        accept(self._role, f"IAM5[Resource::{spelt}]", self._reason)
        return []


def _spell(value: Any) -> str:
    """A template's value, written as cdk-nag writes it in the name of a finding."""
    match value:
        case str():
            return value
        case {"Fn::Join": [separator, parts]}:
            return str(separator).join(map(_spell, parts))
        case {"Fn::GetAtt": [resource, attribute]}:
            return f"<{resource}.{attribute}>"
        case {"Ref": name}:
            return f"<{name}>"
    return json.dumps(value, separators=(",", ":"))
