"""One CloudWatch dashboard for a stage."""

from collections.abc import Mapping, Sequence

from aws_cdk import Stack
from aws_cdk import aws_apigatewayv2 as gateway
from aws_cdk import aws_cloudwatch as cloudwatch
from aws_cdk import aws_lambda as lambda_
from constructs import Construct

from tocsin_infra.aws.alarms import MINUTE, own_metric

FULL_WIDTH = 24


def dashboard(
    scope: Construct,
    prefix: str,
    *,
    alarms: Sequence[cloudwatch.IAlarm],
    api: gateway.HttpApi,
    functions: Mapping[str, lambda_.Function],
) -> cloudwatch.Dashboard:
    def own(statistic: str, *names: str) -> list[cloudwatch.Metric]:
        return [own_metric(prefix, name, statistic) for name in names]

    requests = [api.metric_count, api.metric_client_error, api.metric_server_error]
    graphs = {
        "Events and firings": own("Sum", "EventsDecided", "FiringsStarted"),
        "Failed starts": own("Sum", "StartsRetried", "FiringsDead"),
        "Lag in seconds": own("Maximum", "LagSeconds"),
        "Store memory in percent": own("Maximum", "StoreMemoryPercent"),
        "Requests": [metric(statistic="Sum", period=MINUTE) for metric in requests],
        "Request latency": [
            api.metric_latency(statistic=percentile, label=percentile, period=MINUTE)
            for percentile in ("p50", "p99")
        ],
        "Function errors": [
            function.metric_errors(label=name, period=MINUTE)
            for name, function in functions.items()
        ],
        "Function throttles": [
            function.metric_throttles(label=name, period=MINUTE)
            for name, function in functions.items()
        ],
    }
    return cloudwatch.Dashboard(
        scope,
        "Dashboard",
        # Dashboards belong to the account, not to a region.
        dashboard_name=f"{prefix}-{Stack.of(scope).region}",
        widgets=[
            [cloudwatch.AlarmStatusWidget(alarms=alarms, width=FULL_WIDTH)],
            [cloudwatch.GraphWidget(title=title, left=lines) for title, lines in graphs.items()],
        ],
    )
