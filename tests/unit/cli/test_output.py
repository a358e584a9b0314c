import sys

import pytest

from tocsin_cli.output import print_table

FIRING = f"acme-{'0123456789abcdef' * 2}"
ROW = [FIRING, "dead", "there is no state machine with the name of this target"]


@pytest.mark.parametrize("width", [30, 80])
def test_a_narrow_terminal_wraps_prose_and_cuts_no_word(capsys, monkeypatch, width):
    monkeypatch.setenv("COLUMNS", str(width))
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("TTY_COMPATIBLE", "0")
    print_table(["Id", "Status", "Error"], [ROW], empty="")
    _, *lines = capsys.readouterr().out.splitlines()
    assert " ".join(lines).split() == " ".join(ROW).split()
    assert max(map(len, lines)) <= 80


def test_in_a_pipe_a_row_is_one_line(capsys):
    print_table(["Id", "Status", "Error"], [[FIRING, None, "two\nlines " * 30]], empty="")
    _, line = capsys.readouterr().out.splitlines()
    assert line.startswith(f"{FIRING}  -       two\\nlines two")
