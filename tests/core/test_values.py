"""The quick ways to compare and to parse give just what the plain ways give."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gcf_core.errors import EncodeError
from gcf_core.values import Number, fingerprint, loads, same

ALIKE = [[0, 0.0, -0.0, False], [1, 1.0, True], [Number("1.50"), 1.5], ["1"], [None]]
shapes = st.recursive(
    st.sampled_from(range(len(ALIKE))),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner),
    max_leaves=6,
)


def filled(shape, dice):
    """The shape with keys in any order, and scalars that Python may take for one another."""
    if isinstance(shape, dict):
        return {key: filled(shape[key], dice) for key in dice.sample([*shape], len(shape))}
    if isinstance(shape, list):
        return [filled(item, dice) for item in shape]
    return dice.choice(ALIKE[shape])


@given(shapes, st.randoms(use_true_random=False))
def test_values_are_the_same_only_if_they_are_written_the_same(shape, dice):
    a, b = filled(shape, dice), filled(shape, dice)

    assert same(a, b) == (fingerprint(a) == fingerprint(b))


@pytest.mark.parametrize(("one", "other"), [(1, True), (1, 1.0), (0.0, -0.0), ((1,), (True,))])
def test_values_that_changed_places_between_keys_are_not_the_same(one, other):
    assert not same([{"a": one, "b": other}], [{"b": one, "a": other}])
    assert same([{"a": one, "b": other}], [{"b": other, "a": one}])


@pytest.mark.parametrize("after", ["]", ",1]", " ]", "\n]"])
def test_minus_zero_keeps_its_sign_wherever_it_stands(after):
    assert loads(f"[-0{after}")[0] == loads("-0") == Number("-0")


def test_integers_at_the_edge_of_64_bits():
    assert loads(f"[{2**63 - 1},{-(2**63)}]") == [2**63 - 1, -(2**63)]
    with pytest.raises(EncodeError, match="64 bits"):
        loads(f"[{2**63}]")
