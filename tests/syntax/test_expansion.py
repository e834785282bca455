import pickle

import pytest

from smtl.syntax import Error, definitions_of, expand, expansion, parse


@pytest.mark.parametrize(
    ("definitions", "formula", "expanded"),
    [
        ("formula f = a | b", "f & c", "(a | b) & c"),
        ("value v = x + 1", "v * 2 > 0", "(x + 1) * 2 > 0"),
        ("template t(p, d, r) = p W G[0,d;r] p", "t(a & b, 3, 0.5)", "(a & b) W G[0,3;0.5](a & b)"),
        ("template t(p, q) = p U q", "t(q, p)", "q U p"),
        ("formula f = p; template t(p) = p & f", "t(a)", "a & p"),
        ("formula f = a; template t(f) = X f", "t(b) & f", "X b & a"),
        ("formula f = a; formula g = f; formula f = b", "g & f", "a & b"),
        ("formula f = X f", "f", "X f"),
        ("template t(c) = x > -c", "t(2)", "x > -2"),
        ('load "a.csv" as s; formula f = a; check f on s', "f", "a"),
    ],
)
def test_a_call_equals_its_expansion(definitions, formula, expanded):
    assert expand(formula, definitions) == parse(expanded)


@pytest.mark.parametrize(
    ("definitions", "formula", "told"),
    [
        ("template reacts(p) = p", "react(a)", "did you mean reacts?"),
        ("template t(p) = p", "t(a, b)", "t takes 1 argument, and this gives it 2"),
        ("template t(p) = t(p)", "a", "there is no template or function t"),
        ("template t(p, p) = p", "a", "two parameters p"),
        ("template abs(p) = p", "a", "abs is a built-in function"),
        ("template t(r) = G[r] a", "t(5)", "a rate is above 0"),
        ("", "min(x) > 0", "2 arguments or more"),
        ('import "std/strategy"', "a", "these definitions import others"),
        ("template t(p) = " + "X " * 150 + "p", "t(t(a))", "nested more than 200"),
    ],
)
def test_faults(definitions, formula, told):
    with pytest.raises(Error) as failure:
        expand(formula, definitions)
    assert told in str(failure.value)


def tower(storey, height):
    levels = (f"template t{i + 1}(p) = {storey.replace('t', f't{i}')};" for i in range(height))
    return "template t0(p) = p U X p;" + "".join(levels)


@pytest.mark.parametrize("storey", ["t(p) & t(p)", "t(X p) U t(F p)", "t(t(p))", "t(p & p)"])
def test_templates_that_multiply_are_refused_before_they_are_built(storey, monkeypatch):
    sizes, fill = [], expansion.fill
    monkeypatch.setattr(
        expansion, "fill", lambda body, values: sizes.append(body.size) or fill(body, values)
    )
    with pytest.raises(Error, match="more than 1,000,000 nodes after expansion"):
        definitions_of(tower(storey, 60))
    assert 0 < sum(sizes) < 10_000


def test_a_large_definition_is_built_when_it_is_used_and_means_what_it_meant():
    definitions = (
        "formula f = a;" + tower("t(p) & t(p) & f", 10) + "formula f = b; template t9(p) = p"
    )
    assert set(expand("t10(c)", definitions).operands) == {parse("c U X c"), parse("a")}


def test_a_long_line_of_definitions():
    line = "".join(f"formula f{i + 1} = f{i};" for i in range(2000))
    assert expand("f2000", "formula f0 = " + "a & " * 1500 + "a;" + line).size == 1502


def test_definitions_pickle():
    definitions = pickle.loads(pickle.dumps(definitions_of("formula f = a; template t(p) = p U f")))
    assert expand("t(b)", definitions) == parse("b U a")


@pytest.mark.parametrize(
    ("definitions", "formula", "expanded"),
    [
        (
            "template t(p) = forall v in c: p & x = v;",
            "exists v in d: t(y = v)",
            "exists v in d: forall v2 in c: y = v & x = v2",
        ),
        ("template t(p) = forall v in c: p = v;", "t(v + v2)", "forall v3 in c: v + v2 = v3"),
        ("formula f = v > 1;", "forall v in c: f & v", "forall v2 in c: v > 1 & v2"),
        ("value v = 3;", "v > 1 & forall v in c: x = v", "3 > 1 & forall v in c: x = v"),
        ("template t(v) = forall v in v: x = v;", "t(c)", "forall v in c: x = v"),
    ],
)
def test_no_quantifier_captures_a_name(definitions, formula, expanded):
    assert expand(formula, definitions) == parse(expanded)


@pytest.mark.parametrize(
    ("definitions", "formula", "expanded"),
    [
        ("template count(a, b) = a & b;", "count(p, q)", "p & q"),
        ("template sum(a) = !a;", "sum(p) & sum[0,1](x) > 0", "!p & sum[0,1](x) > 0"),
        ("value count = count(a);", "count > count(b)", "count(a) > count(b)"),
        ("formula last = a;", "last() & last(x) > 0", "a & last(x) > 0"),
        ("formula f = sum(x) > 1; template sum(a) = a;", "f & sum(b)", "sum(x) > 1 & b"),
        ("template soon(p, d) = F[0,d] p;", "soon(a, 90s)", "F[0,90s] a"),
        ("template mostly(p, r) = G[r] p;", "mostly(a, 1)", "G[1.0] a"),
    ],
)
def test_new_words_leave_definitions_as_they_were(definitions, formula, expanded):
    assert expand(formula, definitions) == parse(expanded)
