import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from smtl.syntax import nodes as n
from smtl.syntax import parse, parse_script, walk
from tests import strategies
from tests.syntax.generators import every_atom, random_formula, random_script

awkward = st.sampled_from(["X", "WX", "U", "And", "true", "inf", "case", "a.", "1a"]) | st.text()
numbers = st.decimals(allow_nan=False, allow_infinity=False).map(n.Number)
terms = st.recursive(
    awkward.map(n.Name) | st.text().map(n.Label) | numbers,
    lambda inner: (
        st.builds(n.Arithmetic, st.sampled_from("+-*/^"), inner, inner)
        | st.builds(n.Minus, inner.filter(lambda node: not isinstance(node, n.Number)))
        | st.builds(n.Call, awkward, st.lists(inner, max_size=2).map(tuple))
    ),
    max_leaves=4,
)
comparisons = st.builds(n.Compare, st.sampled_from(["=", "!=", "<"]), terms, terms)
deep_formulas = st.integers(0, 2**32).map(
    lambda s: random_formula(random.Random(s), atom=every_atom)
)


@given(strategies.formulas(awkward.map(n.Name) | comparisons))
def test_a_formula_with_any_names_and_labels_is_read_back(formula):
    assert parse(str(formula)) == formula
    assert str(formula).isprintable()


@given(deep_formulas)
def test_a_formula_with_every_operator_is_read_back(formula):
    assert parse(str(formula)) == formula


@given(deep_formulas, st.randoms(use_true_random=False))
def test_redundant_parentheses_change_nothing(formula, rng):
    text = str(formula)
    for _ in range(4):
        nodes = list(walk(parse(text)))
        binders = [id(node.variable) for node in nodes if isinstance(node, n.Quantifier)]
        parts = [
            x
            for x in nodes
            if isinstance(x, n.Expr) and not isinstance(x, n.Range) and id(x) not in binders
        ]
        span = rng.choice(parts).span
        text = f"{text[: span.start]}({span.text}){text[span.end :]}"
    assert parse(text) == formula


@given(st.integers(0, 2**32))
def test_a_script_is_read_back(seed):
    script = parse_script(random_script(random.Random(seed)))
    assert parse_script(str(script)) == script


@pytest.mark.parametrize(
    "text",
    [
        "F(c & X G[0,20;0.9] a)",
        "G[0.9](a given b)",
        "(a U b) U[1,inf] c",
        "!(x > 1) | (a -> b)",
        "x - (y - 1) * -2 in {0..50 by 10}",
        "`X` - 1 > 3",
        "heading = W & heading in {S, `S`} & `W` != heading",
        'case { "a": b, "c": F d } = "a"',
        "(-2) ^ x ^ -y > -x ^ 2",
        "F[0,1.5h] a U[90ms,inf;0.5] b",
        "a & (forall u in x, v in y: exists w in k: u = v | w)",
        "G[1.0] past_count[0,9](b)",
        "x > 0.50 | x < 1e-12",
    ],
)
def test_these_print_as_they_are(text):
    assert str(parse(text)) == text
