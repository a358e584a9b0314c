import pytest

from tocsin.rules.patterns import TypePatterns, compile_glob

NAMES = ["issues", "issues.opened", "issues.a.b", "issues_comment", "push"]


@pytest.mark.parametrize(
    ("patterns", "for_webhook", "matched"),
    [
        ("issues", False, ["issues"]),
        ("issues.*", False, ["issues.opened", "issues.a.b"]),
        ([" push ", "issues.a.*"], False, ["issues.a.b", "push"]),
        ("*", False, NAMES),
        ("issues", True, ["issues", "issues.opened", "issues.a.b"]),
        ("issues.*", True, ["issues", "issues.opened", "issues.a.b"]),
    ],
)
def test_a_pattern_matches_its_names(patterns, for_webhook, matched):
    compiled = TypePatterns(patterns, family_includes_itself=for_webhook)
    assert [name for name in NAMES if compiled.matches(name)] == matched


def test_patterns_show_their_parts_to_the_index():
    compiled = TypePatterns(["a", "b.*", "*"])
    assert (compiled.exact, compiled.prefixes) == ({"a"}, ("", "b."))


@pytest.mark.parametrize("patterns", ["doc*", "*.x", "a.*.b", ".*", "**", "a b", "", [], ["a", ""]])
def test_any_other_pattern_is_refused(patterns):
    with pytest.raises(ValueError, match=r"pattern|type"):
        TypePatterns(patterns)


def test_a_senders_event_name_may_hold_spaces():
    assert TypePatterns("Push Hook", family_includes_itself=True).matches("Push Hook")


@pytest.mark.parametrize(
    ("pattern", "source", "expected"),
    [
        ("shop/*", "shop/eu/till", True),
        ("shop/*", "my-shop/eu", False),
        ("shop", "shop/eu", False),
        ("till-?", "till-7", True),
        ("till-[1-3]", "till-7", False),
        ("a.b", "axb", False),
        ("Shop", "shop", False),
        ("*a" * 200 + "b", "a" * 1000, False),
    ],
)
def test_a_glob_matches_the_whole_source(pattern, source, expected):
    assert compile_glob(pattern)(source) is expected
