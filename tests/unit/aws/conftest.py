import pytest

from tests.support.redis_server import RedisServer
from tocsin.model.settings import Settings
from tocsin.service.context import Tocsin


@pytest.fixture
def redis_server(tmp_path):
    with RedisServer(tmp_path) as server:
        yield server


@pytest.fixture
def tocsin(redis_server):
    tocsin = Tocsin.of(Settings(redis_url=redis_server.url))
    yield tocsin
    tocsin.store.close()
