"""A call is stopped only for arguments that are sure to be wrong."""

import random

import pytest

from gcf_core.values import loads
from gcf_proxy.tools.validation import problem
from tests.http.mock import Mock
from tests.tools import generated

SLOW = "^(a|aa|a?)+$"
BAIT = "a" * 80 + "!"


def check(rule, value, **root):
    return problem({"inputSchema": {"properties": {"a": rule}, **root}}, {"a": value})


def test_each_fault_comes_with_its_path():
    rule = {"items": {"properties": {"n": {"type": "integer"}, "s": {"pattern": "^x"}}}}

    assert check(rule, [{"n": None, "s": "y"}], required=["b"]).splitlines() == [
        "a[0].n: null is not of type 'integer'",
        'a[0].s: "y" does not match ^x',
        "arguments: 'b' is a required property",
    ]


def test_many_large_faults_give_a_short_answer():
    text = check({"items": {"type": "integer"}}, ["x" * 9999] * 50)

    assert len(text) < 1000 and text.endswith("is not of type 'integer'\nand more")


def test_absent_arguments_are_an_empty_object():
    assert problem({"inputSchema": {"type": "object"}}, None) is None
    assert "'a' is a required" in problem({"inputSchema": {"required": ["a"]}}, None)


def test_verdicts_are_those_of_the_plain_validator():
    for seed in range(60):
        rng = random.Random(seed)
        entry = generated.entry(rng)
        schema = entry["inputSchema"]
        arguments = generated.value_for(rng, schema, schema) or {}
        assert (problem(entry, arguments) is None) == generated.accepts(schema)(arguments)


def test_pattern_properties_are_not_additional():
    rule = {"patternProperties": {"^x": {"type": "integer"}}, "additionalProperties": False}

    assert check(rule, {"x1": 1}) is None
    assert check(rule, {"x1": ""}).startswith("a.x1: ")
    assert "'y' was unexpected" in check(rule, {"y": 1})


@pytest.mark.parametrize(
    ("rule", "value"),
    [
        ({"format": "email"}, "no"),
        ({"type": "string", "nullable": True}, None),
        ({"multipleOf": 0.01}, 0.07),
        ({"type": "number", "maximum": 2}, loads("1.50")),
        ({"type": "text"}, 1),
        ({"type": "string", "required": True}, 1),
        ({"$ref": "#/nowhere"}, 1),
        ({"$ref": "#/properties/a"}, 1),
        ({"pattern": "("}, "a"),
        ({"pattern": r"^\p{L}$"}, "1"),
        ({"pattern": "((a{999}){999}){999}"}, "a"),
        ({"pattern": "(" * 40 + "a" + ")+" * 40}, "b"),
        ({"pattern": SLOW}, BAIT),
        ({"$schema": generated.DIALECTS[0], "pattern": SLOW}, BAIT),
        ({"additionalProperties": False, "patternProperties": {SLOW: {}}}, {BAIT: 1}),
        ({"unevaluatedProperties": False, "patternProperties": {SLOW: {}}}, {BAIT: 1}),
        ({"uniqueItems": True}, [{"n": n} for n in range(20_000)]),
    ],
)
def test_doubt_lets_the_call_go_on(rule, value):
    assert check(rule, value) is None


def test_refs_that_multiply_end():
    chain = {str(n): {"allOf": [{"$ref": f"#/$defs/{n + 1}"}] * 9} for n in range(30)}

    assert check({"$ref": "#/$defs/0"}, 1, **{"$defs": {**chain, "30": {}}}) is None


def test_remote_ref_is_not_fetched():
    with Mock() as mock:
        mock.fault = lambda request: request.reply(200, {"type": "string"})

        assert check({"$ref": mock.url}, 1) is None and not mock.requests
