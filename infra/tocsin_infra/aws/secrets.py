"""Secrets that Secrets Manager generates, so that no template or terminal ever holds them."""

from aws_cdk import RemovalPolicy
from aws_cdk import aws_secretsmanager as secretsmanager
from constructs import Construct

from tocsin_infra.aws import findings


def generated_secret(
    scope: Construct, id: str, description: str, removal_policy: RemovalPolicy
) -> secretsmanager.Secret:
    secret = secretsmanager.Secret(
        scope,
        id,
        description=description,
        # Any change to these options makes CloudFormation generate a new value.
        generate_secret_string=secretsmanager.SecretStringGenerator(
            password_length=48, exclude_punctuation=True
        ),
        removal_policy=removal_policy,
    )
    findings.accept(
        secret,
        "SMG4",
        "Callers or stored data depend on the value, so it is rotated by hand, in the steps that "
        "docs/operations.md gives.",
    )
    return secret
