import uuid

import pytest

from tests.support.dev import Dev


@pytest.fixture(scope="session")
def dev():
    """One `tocsin dev` with the example workflows. Each test keeps to a tenant of its own."""
    with Dev() as running:
        yield running


@pytest.fixture
def tenant():
    return f"t-{uuid.uuid4().hex[:12]}"
