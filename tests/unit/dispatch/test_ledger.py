from tocsin.model.errors import UnavailableError
from tocsin.service.dispatch.ledger import Ledger


def ledger_interrupted_by(arrivals, error=None):
    """Those results arrive, as if from other threads, while the first write is under way."""
    writes = []

    def write(tenant, results):
        writes.append((tenant, results))
        if len(writes) == 1:
            for other, result in arrivals:
                ledger.record(other, [result])
            if error:
                raise error

    ledger = Ledger(write)
    return ledger, writes


def test_a_result_alone_is_written_at_once():
    ledger, writes = ledger_interrupted_by([])
    ledger.record("a", [1])
    ledger.record("a", [2])
    assert writes == [("a", [1]), ("a", [2])]


def test_results_that_come_during_a_write_share_the_next_and_other_tenants_do_not_wait():
    ledger, writes = ledger_interrupted_by([("a", 2), ("b", 3), ("a", 4)])
    ledger.record("a", [1])
    assert writes == [("a", [1]), ("b", [3]), ("a", [2, 4])]


def test_a_failed_write_is_logged_and_strands_no_other_result(caplog):
    ledger, writes = ledger_interrupted_by([("a", 2)], UnavailableError("away"))
    ledger.record("a", [1])
    ledger.record("a", [3])
    assert writes == [("a", [1]), ("a", [2]), ("a", [3])]
    assert "not recorded" in caplog.text
