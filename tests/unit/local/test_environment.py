import boto3

from tocsin_infra.local.environment import function_environment


def test_a_developers_aws_settings_cannot_lead_a_function_to_aws(monkeypatch, tmp_path):
    config = tmp_path / "config"
    config.write_text("[default]\nignore_configured_endpoint_urls = true\n")
    given = {
        "AWS_PROFILE": "production",
        "AWS_CONFIG_FILE": str(config),
        "AWS_ACCESS_KEY_ID": "real",
        "AWS_SESSION_TOKEN": "real",
        "AWS_REGION": "eu-west-1",
        "AWS_ENDPOINT_URL_SFN": "http://127.0.0.1:2",
        "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS": "true",
    }
    monkeypatch.setattr("os.environ", function_environment(given, "http://127.0.0.1:1"))
    session = boto3.Session()
    assert session.client("stepfunctions").meta.endpoint_url == "http://127.0.0.1:1"
    assert session.region_name == "us-east-1"
    assert session.get_credentials().get_frozen_credentials()[:3] == ("local", "local", None)
