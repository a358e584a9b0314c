import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.support.dev import until
from tocsin_infra.local.processes import Launcher, process_group
from tocsin_infra.local.workers import TIMED_OUT, Function, FunctionError

HANDLER = """
import os, pathlib, time

def handler(event, context):
    if event == "raise":
        raise KeyError("missing")
    if event == "cut":
        raise ValueError("🔔 \\ud83d")
    if event == "exit":
        os._exit(3)
    if isinstance(event, dict):
        pathlib.Path(event["began"]).touch()
        while not os.path.exists(event["until"]):
            time.sleep(0.01)
    return os.getpid()
"""


@pytest.fixture
def launcher():
    with process_group() as group:
        yield Launcher(dict(os.environ), lambda line: None, group)


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "json.py"  # A user's function may have the name of a library.
    path.write_text(HANDLER)
    return path


@pytest.fixture
def function(launcher, file):
    with closing(Function(launcher, str(file))) as function:
        yield function


def test_a_worker_stays_warm_even_after_its_handler_raised(function):
    first = function.invoke("f", None)
    with pytest.raises(FunctionError, match="KeyError: 'missing'"):
        function.invoke("f", "raise")
    assert function.invoke("f", None) == first


def test_half_of_a_character_in_an_error_is_replaced(function):
    with pytest.raises(FunctionError, match=r"^ValueError: 🔔 \ufffd$"):
        function.invoke("f", "cut")


def test_a_worker_that_dies_is_replaced(function):
    first = function.invoke("f", None)
    with pytest.raises(FunctionError, match="ExitError"):
        function.invoke("f", "exit")
    second = function.invoke("f", None)
    os.kill(second, signal.SIGKILL)
    os.waitid(os.P_PID, second, os.WEXITED | os.WNOWAIT)
    assert len({first, second, function.invoke("f", None)}) == 3


def test_a_slow_invocation_holds_up_no_other(function, tmp_path):
    began, release = tmp_path / "began", tmp_path / "release"
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(function.invoke, "f", {"began": str(began), "until": str(release)})
        until(began.exists)
        quick = function.invoke("f", None)
        release.touch()
        assert slow.result() != quick


def test_an_invocation_that_runs_out_of_time_is_ended(launcher, file, tmp_path):
    with closing(Function(launcher, str(file), timeout_seconds=0.5)) as function:
        with pytest.raises(FunctionError, match=TIMED_OUT):
            function.invoke("f", {"began": str(tmp_path / "began"), "until": "never"})
        assert function.invoke("f", None) > 0


@pytest.mark.parametrize(
    ("source", "message"),
    [("import absent", "No module named 'absent'"), ("x = 1", "has no function handler")],
)
def test_a_handler_that_cannot_be_loaded_says_why(function, file, source, message):
    file.write_text(source)
    with pytest.raises(FunctionError, match=message):
        function.invoke("f", None)
