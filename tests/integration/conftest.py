import pytest

from tests.support.redis_server import RedisServer
from tests.support.system import System


@pytest.fixture(scope="session")
def standalone(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("cluster"), cluster=True) as server:
        yield server


@pytest.fixture(params=["standalone", "cluster"])
def make_system(request):
    server, made = request.getfixturevalue(request.param), []

    def make(**options):
        made.append(System(server.url, **options))
        return made[-1]

    yield make
    for system in made:
        system.close()


@pytest.fixture
def system(make_system):
    return make_system()
