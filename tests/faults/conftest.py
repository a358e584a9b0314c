from contextlib import closing

import pytest

from tests.support.redis_server import RedisServer
from tests.support.system import System


@pytest.fixture(scope="module")
def redis_url(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis")) as server:
        yield server.url


@pytest.fixture
def system(redis_url):
    with closing(System(redis_url)) as system:
        yield system
