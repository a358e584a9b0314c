"""The state machine that waits for a deadman's deadline and then calls the `deadman` function.

CDK deploys this definition and `tocsin dev` runs it on moto, so it keeps to JSONPath.
"""

from typing import Any


def definition(function_arn: str) -> dict[str, Any]:
    """Its input is `{"tenant", "scope", "until"}`, which the function receives unchanged."""
    return {
        "Comment": "Waits until a deadman's earliest deadline, then has its tenant decided",
        "StartAt": "Wait for the deadline",
        "States": {
            "Wait for the deadline": {
                "Type": "Wait",
                "TimestampPath": "$.until",
                "Next": "Decide",
            },
            "Decide": {
                "Type": "Task",
                "Resource": function_arn,
                # Deciding twice is harmless, so every error is worth another try. These span
                # eight minutes, which outlasts a failover of the store.
                "Retry": [
                    {
                        "ErrorEquals": ["States.ALL"],
                        "IntervalSeconds": 2,
                        "BackoffRate": 2,
                        "MaxAttempts": 8,
                    }
                ],
                "End": True,
            },
        },
    }
