"""JSON and YAML that read back as they were, and that are safe to show in a terminal."""

import json
import sys

import yaml

from tocsin.model.json import Json
from tocsin_cli.files.yaml_scalars import bare
from tocsin_cli.terminal import UNSAFE


def to_json(value: Json, indent: int | None = 2) -> str:
    return _escaped(json.dumps(value, indent=indent, ensure_ascii=False))


def to_yaml(value: Json) -> str:
    text = yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=sys.maxsize)
    return _escaped(text)


def _escaped(text: str) -> str:
    """Any that are left stand between double quotes, where both formats read this escape."""
    return UNSAFE.sub(lambda m: "\n" if m[0] == "\n" else f"\\u{ord(m[0]):04x}", text)


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Json) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)


def _represent_text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    style = None
    if UNSAFE.search(text.replace("\n", "")) or bare(text) != text:
        style = '"'
    elif "\n" in text:
        style = "|"
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _represent_text)
