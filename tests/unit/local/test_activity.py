import json

import pytest

from tocsin_infra.local.activity import in_order, readable

ACCEPTED = {
    "level": "INFO",
    "message": "event accepted",
    "tenant": "acme",
    "type": "order.placed",
    "source": "shop",
    "position": "1-0",
    "duplicate": False,
}


@pytest.mark.parametrize(
    ("record", "lines"),
    [
        (ACCEPTED, ["[acme] event   order.placed from shop at 1-0"]),
        (
            ACCEPTED | {"duplicate": True},
            ["[acme] event   order.placed from shop at 1-0, a duplicate"],
        ),
        (
            ACCEPTED | {"source": "{type}\x1b[2J\nforged\u202eé"},
            ["[acme] event   order.placed from {type}\\x1b[2J\\nforged\\u202eé at 1-0"],
        ),
        ({"_aws": {}, "DispatcherAlive": 1}, []),
        ({"level": "INFO", "message": "wait started"}, []),
        (
            {"level": "ERROR", "message": "broken", "exception": "Traceback\nKeyError"},
            ["error   broken", "Traceback", "KeyError"],
        ),
    ],
)
def test_a_log_record_becomes_lines_for_a_person(record, lines):
    assert readable(json.dumps(record)) == lines


def test_output_that_is_not_a_record_is_shown_harmlessly():
    assert readable("plain \x07 text") == ["plain \\x07 text"]


def test_a_firings_start_is_shown_before_its_end():
    def line(message, firing):
        record = {"message": message, "tenant": "acme", "firing_id": firing, "target": "echo"}
        return f"09:00:00 {readable(json.dumps(record))[0]}\n"

    start, end = line("firing started", "acme-1"), line("firing failed", "acme-1")
    other = line("firing started", "acme-2")
    assert "".join(in_order([other, end, start])) == other + start + end
    assert "".join(in_order([start, other, end])) == start + other + end
