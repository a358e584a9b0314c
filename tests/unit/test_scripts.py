"""Lua notices a missing function only on the path that calls it, which may be a rare one."""

import re
from pathlib import Path

import pytest

from tocsin import store
from tocsin.store.scripts import load_script

FOLDER = Path(store.__file__).parent
LIBRARY_FUNCTIONS = {
    name
    for path in FOLDER.glob("*/lib/*.lua")
    for name in re.findall(r"^local function (\w+)", path.read_text(), re.MULTILINE)
}


@pytest.mark.parametrize("name", sorted(path.stem for path in FOLDER.glob("*/*.lua")))
def test_a_script_has_each_function_that_it_calls(name):
    code = re.sub(r"--.*", "", load_script(name).source)

    called = set(re.findall(r"(?<![\w.:])(\w+)\(", code))

    assert called & LIBRARY_FUNCTIONS <= set(re.findall(r"function (\w+)", code))


def test_a_script_lacks_the_functions_and_keys_that_only_others_need():
    opening, commit = load_script("open_batch"), load_script("commit")

    assert "function due_members" in opening.source
    assert "function write_scopes" in commit.source
    assert "function write_scopes" not in opening.source
    assert "due_decide" in set(commit.key_names) - set(opening.key_names)
