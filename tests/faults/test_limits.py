"""Past a limit the product refuses clearly, and below it nothing is dropped."""

import pytest

from tests.faults import limits


@pytest.fixture(scope="module")
def capped():
    with limits.capped_process() as process:
        yield process


@pytest.mark.parametrize("case", limits.CASES)
def test_going_past_a_limit_is_refused_within_the_memory_cap(capped, redis_url, case):
    capped.submit(limits.go_past, redis_url, case, limits.SMALL_COUNTS).result()


def test_the_memory_cap_is_real(capped):
    with pytest.raises(MemoryError):
        capped.submit(bytearray, limits.MEMORY_CAP).result()


def test_25_000_events_emitted_with_the_dispatcher_stopped_are_all_decided(system):
    system.trigger(
        debounce={"seconds": 1, "max_events": 1_000, "collect": "{{data.n}}"},
        input_mapping={"all": "{{events}}"},
    )
    limits.emit_many(system, 25_000)
    system.skip(8 * 24 * 3600)
    system.dispatch()
    assert [n for given in system.inputs() for n in given["all"]] == list(range(25_000))
