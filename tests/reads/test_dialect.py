"""The values are jq 1.8.2's, but for those under DEPARTURES."""

import json

import pytest

from gcf_proxy.reads import sandbox
from gcf_proxy.reads.query import BadQuery
from tests.reads.asking import SHOP, ask, text

ROWS = '[{"a":null},{"a":3},{"a":[1,2]},{"a":{"b":4}}]'
OPTIONAL_STEPS = {
    ".[].a[]?": [1, 2, 4],
    ".[].a.b?": [None, 4],
    '.[].a["b"]?': [None, 4],
    ".[].a[1]?": [None, 2],
    ".[].a[1:]?": [None, [2]],
    ".[].a[length - 4]?": [None, 1],
    ".[].a[length - 3:length]?": [None, [2]],
    "(.[].a[])?": [],
    '"\\([.[].a[]?])"': ["[1,2,4]"],
    "path(.[].a[]?)": [[2, "a", 0], [2, "a", 1], [3, "a", "b"]],
    ".[].a[]? += 1 | .[2]": [{"a": [2, 3]}],
}
OPERATORS = {
    ".[1].a // 0 as $n | $n + 1": [4],
    "path(.[0].a // .[1].a)": [[1, "a"]],
    "reduce .[] as $row (0; empty)": [None],
    "[[1, 2], [3, 4]] | .[][0, 1]": [1, 3, 2, 4],
    '"\\(1, 2)\\(3, 4)"': ["13", "23", "14", "24"],
    ".[1] | {a,}": [{"a": 3}],
    "[[7, 7], [8], [9]] | del(.[] | select(.[] == 7))": [[[8], [9]]],
    "[1, 2, 3, 4] | del(.[0], .[:2])": [[3, 4]],
    "def f($n; g): n + $n + g; . as [$_, {$a}] | f($a; 1)": [7],
}
FUNCTIONS = {
    "[1, null, 2] | min": [None],
    '.[0].a | has("b")': [False],
    '{a: 1, b: "x"} | join("-")': ["1-x"],
    "{a: [1], b: [[2]]} | flatten, flatten(1)": [[1, 2], [1, [2]]],
    '[{Key: "a", Value: 1}, {name: "b"}] | from_entries': [{"a": 1, "b": None}],
    "limit(2; 1 | repeat(. * 2))": [2, 2],
    "1, infinite | finites": [1],
    '"2024-02-03 04:05:06" | strptime("%F %T") | mktime': [1706933106],
    '"86400" | strptime("%s") | todate': ["1970-01-02T00:00:00Z"],
    '[2024, 12, 1, 0, 0, 0, 0, 0] | strftime("%Y-%m %A")': ["2025-01 Wednesday"],
}
PATTERNS = {
    r'"é1 中" | scan("\\p{L}"), scan("\\p{Han}"), scan("[[:alpha:]]")': [*"é中中é中"],
    r'"a\n" | test("\\Aa\\Z"), test("a\\z")': [True, False],
    r'"xyxy" | test("(?<p>xy)\\k<p>")': [True],
    r'"a.é" | test("\\Qa.\\E\\x{e9}"), test("\\Q..\\E")': [True, False],
    r'"/users", "/{id}" | test("/{id}"), test("x{e}")': [False, False, True, False],
    r'"a\nB" | test("a.B"; "m"), test("(?m)^B"), test(["b", "i"])': [True, True, True],
    r'"a, b" | splits(",? *"; "n")': ["a", "b"],
    r'"ab" | sub("(?<x>z)?b"; .x), gsub("(?<x>.)"; "1", .x)': ["a", "11", "ab"],
    r'"a" * 5000 | gsub("a"; "bb") | length': [10000],
}
DEPARTURES = {
    "{a: 0.1, b: 0.2} | add, add(.[])": [0.3, 0.3],
    '"?//" | .a?//"?//"': ["?//"],
    "[{key: 1, value: 2}, {key: null, value: 3}] | from_entries": [{"1": 2, "null": 3}],
    '"YW\\nJj" | @base64d': ["abc"],
}


@pytest.mark.parametrize("cases", [OPTIONAL_STEPS, OPERATORS, FUNCTIONS, PATTERNS, DEPARTURES])
def test_a_filter_gives_the_right_outputs(cases):
    report = sandbox.run({"jq": ", ".join(f"[{jq}]" for jq in cases)}, ROWS)

    assert "error" not in report, report
    assert dict(zip(cases, json.loads(report["result"]), strict=True)) == cases


@pytest.mark.parametrize(
    ("jq", "cause"),
    [
        (".orders.id[]?", "Cannot index array"),
        ('.orders.id // "none"', "Cannot index array"),
        (".orders[].name | lower?", "lower/0 is not defined"),
        ("try $limit", r"\$limit is not defined"),
        ("[[1, 2]] | from_entries", "needs {key, value}"),
        ('"Pz8_Pz8_Pz8_Pz8_" | @base64d', "not valid base64"),
        ('.orders[].name | test("(")?', "not a valid regular expression: missing"),
        ('"a" | test("^a"; "m")?', r"start with \(\?m\)"),
        ('"a" | test("a.b"; "s")?', r"start with \(\?s\)"),
    ],
)
def test_a_mistake_is_not_taken_for_an_answer(jq, cause):
    with pytest.raises(BadQuery, match=cause):
        ask(SHOP, jq=jq)


def test_grep_takes_the_same_patterns():
    assert ask(text(["/a", "/{id} é", "1"]), grep=r"/{id} \p{L}\z").startswith("# 1 hit")
