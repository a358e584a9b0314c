"""Whatever the product writes, it removes in the end."""

from tests.faults.soak import soak


def test_after_a_soak_and_the_retention_times_no_key_is_left(redis_url):
    in_use, left = soak(redis_url, days=2)
    assert len(in_use) > 50
    assert left == []
