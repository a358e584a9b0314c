"""What a word without quotes means in YAML.

YAML 1.1, which PyYAML follows, makes `no` false, `007` seven, `12:30` 750 and a date an object.
Here a bare word is what JSON would make of it, or else text.
"""

import math
import re

from tocsin.model.json import Json
from tocsin_cli.files.faults import Fault

_WORDS: dict[str, Json] = {
    **dict.fromkeys(["", "~", "null", "Null", "NULL"]),
    **dict.fromkeys(["true", "True", "TRUE"], True),
    **dict.fromkeys(["false", "False", "FALSE"], False),
}
_INTEGER = re.compile(r"-?(0|[1-9][0-9]{0,999})")
_DECIMAL = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?")
# A number to every version of YAML, but as likely a phone number, an id or a colour.
_NUMBER_OR_TEXT = re.compile(
    r"\+[0-9]+(\.[0-9]+)?|[-+]?(\.[0-9]+|[0-9]+\.|0x[0-9a-fA-F]+|0o[0-7]+|[0-9]{1,3}(_[0-9]{3})+)"
    r"|[-+]?\.(inf|Inf|INF|nan|NaN|NAN)"
)
_CURLY_QUOTED = re.compile("[\u201c\u2018].*[\u201d\u2019]")


def bare(word: str) -> Json:
    if word in _WORDS:
        return _WORDS[word]
    if _INTEGER.fullmatch(word):
        return int(word)
    if _DECIMAL.fullmatch(word) and math.isfinite(float(word)):
        return float(word)
    if _DECIMAL.fullmatch(word) or _NUMBER_OR_TEXT.fullmatch(word):
        return Fault(f"{word} could be a number or text: write it as JSON would, or in quotes")
    if _CURLY_QUOTED.fullmatch(word):
        return Fault("is in curly quotes, which YAML keeps as text: use straight ones")
    return word
