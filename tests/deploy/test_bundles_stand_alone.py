"""The emulator's own libraries could hide one that a bundle lacks, so this runs without any."""

import subprocess

import pytest

from tests.deploy.user_app import ARCHITECTURE
from tocsin_infra.aws.bundling.build import bundle
from tocsin_infra.aws.bundling.imports import reach
from tocsin_infra.aws.bundling.interpreter import runtime_python
from tocsin_infra.aws.functions import SHAPES

IMPORT_ALL = """
import importlib, sys
from importlib.machinery import SourceFileLoader

def refuse(loader, data, path, **options):
    raise AssertionError(f"{path} was not byte-compiled")

folders, modules = (argument.split(",") for argument in sys.argv[1:])
sys.path[:0] = folders
compile_source = SourceFileLoader.source_to_code
SourceFileLoader.source_to_code = lambda loader, data, path, *rest, **options: (
    refuse if path.startswith(tuple(folders)) else compile_source
)(loader, data, path, **options)
for module in modules:
    importlib.import_module(module)
"""


@pytest.mark.parametrize("function", SHAPES)
def test_every_module_of_a_bundle_imports_from_its_own_byte_code(function):
    built = bundle(function, ARCHITECTURE.name)
    folders = [built.code.path, *([built.libraries.path / "python"] if built.libraries else [])]
    arguments = [",".join(map(str, folders)), ",".join(sorted(reach(function).modules))]

    result = subprocess.run(
        [runtime_python(), "-I", "-S", "-B", "-c", IMPORT_ALL, *arguments],
        capture_output=True,
        text=True,
    )

    assert result.returncode == 0, result.stderr
