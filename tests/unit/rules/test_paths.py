import pytest

from tocsin.rules.paths import MISSING, compile_lookup, lookup, parse_path


@pytest.mark.parametrize(
    ("text", "path"),
    [
        ("items.0.id", ("items", "0", "id")),
        (" items[0].id ", ("items", "0", "id")),
        ("[0][1]", ("0", "1")),
        ("""a["b.c"]['d']""", ("a", "b.c", "d")),
        ("form.First Name", ("form", "First Name")),
    ],
)
def test_a_path_is_read_as_people_write_it(text, path):
    assert parse_path(text) == path


@pytest.mark.parametrize("text", ["", "a..b", ".a", "a.", "a[", "a[x]", "a[-1]", "a." * 200 + "a"])
def test_a_malformed_path_is_refused(text):
    with pytest.raises(ValueError, match="path"):
        parse_path(text)


@pytest.mark.parametrize(
    ("value", "text", "found"),
    [
        ({"a": {"b": None}}, "a.b", None),
        ({"a": [{"id": 1}, {"id": 2}]}, "a.1.id", 2),
        ({"a": {"0": "key"}}, "a.0", "key"),
        ({"a": {"b.c": 1}}, "a.b.c", 1),
        ({"a": {}, "a.b": {"c": {"d": 2}}}, "a.b.c.d", 2),
        ({"a": {"b": "nested"}, "a.b": "dotted"}, "a.b", "nested"),
        ({"a": [1]}, "a.1", MISSING),
        ({"a": [1]}, "a.-1", MISSING),
        ({"a": [1]}, "a.²", MISSING),
        ({"a": "text"}, "a.0", MISSING),
        ({"a": None}, "a.b.c", MISSING),
    ],
)
def test_lookup_finds_the_value_or_says_it_is_missing(value, text, found):
    assert lookup(value, parse_path(text)) == found
    assert compile_lookup(parse_path(text))(value) == found
