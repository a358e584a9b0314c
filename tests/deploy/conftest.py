"""Two stages in one emulated account and one Redis: a whole one, and one that lacks a grant."""

import pytest

from tests.deploy import ministack
from tests.deploy.guarded_redis import PASSWORD, guarded_redis
from tests.deploy.stage import Stage
from tests.deploy.user_app import synthesise


@pytest.fixture(scope="session")
def store(tmp_path_factory):
    with guarded_redis(tmp_path_factory.mktemp("redis")) as store:
        yield store


@pytest.fixture(scope="session")
def cloud(tmp_path_factory, store):
    trust = {"SSL_CERT_FILE": str(store.certificate)}
    with ministack.running(tmp_path_factory.mktemp("ministack"), trust) as cloud:
        yield cloud


@pytest.fixture(scope="session")
def stages(tmp_path_factory, cloud, store):
    assembly = tmp_path_factory.mktemp("assembly")
    password = cloud.client("secretsmanager").create_secret(Name="redis", SecretString=PASSWORD)
    urls = {prefix: store.add_user(prefix) for prefix in ("whole", "lacking")}
    templates = synthesise(assembly, urls, password["ARN"])
    remove_grant(templates["lacking"], "Dispatcher", "states:StartExecution")
    for prefix in templates:
        cloud.upload_assets(assembly, prefix)
    stages = {prefix: Stage(cloud, prefix, template) for prefix, template in templates.items()}
    # On a busy machine, a cold start could lose the race with the dispatcher's sweep.
    cloud.client("lambda").invoke(FunctionName="whole-outcome", Payload=b"{}")
    return stages


@pytest.fixture
def stage(stages):
    return stages["whole"]


def remove_grant(template: dict, function: str, action: str) -> None:
    [document] = [
        resource["Properties"]["PolicyDocument"]
        for name, resource in template["Resources"].items()
        if name.startswith(f"TocsinFunctions{function}RoleDefaultPolicy")
    ]
    [grant] = [statement for statement in document["Statement"] if statement["Action"] == action]
    document["Statement"].remove(grant)
