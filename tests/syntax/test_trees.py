import math
import os
import pickle
import random
import subprocess
import sys
from dataclasses import FrozenInstanceError

import numpy as np
import pytest

import smtl.syntax
from smtl.engine import reference
from smtl.syntax import Error, Reach, features, fold, parse, reach, rewrite, substitute, walk
from smtl.syntax import negation_normal_form as normal_form
from smtl.syntax import nodes as n
from tests.engine.generators import Formulas, trace
from tests.strategies import random_trace
from tests.syntax.generators import any_atom, random_formula


def cases(count, length, **settings):
    for seed in range(count):
        rows = random_trace(np.random.default_rng(seed), 1 + seed % length, missing=0.3)
        yield random_formula(random.Random(seed), **settings), rows


def python(code, **settings):
    return subprocess.run(
        [sys.executable, "-c", code], check=True, capture_output=True, **settings
    ).stdout


def test_trees_are_values():
    assert len({parse("F(a & b)"), parse("eventually (a and (b))"), parse("F(b & a)")}) == 2
    with pytest.raises(FrozenInstanceError):
        parse("a").name = "b"


def test_a_pickled_tree_is_equal_in_another_process():
    code = (
        "import pickle, sys, smtl; sys.stdout.buffer.write(pickle.dumps(smtl.parse('F(`a` & b)')))"
    )
    tree = pickle.loads(python(code, env=os.environ | {"PYTHONHASHSEED": "1"}))
    assert tree in {parse("F(a & b)")}
    assert (str(tree), tree.operand.span.text) == ("F(`a` & b)", "(`a` & b)")


def test_parsing_loads_nothing_but_lark_and_the_standard_library():
    code = """if True:
        import sys
        before = set(sys.modules)
        import smtl, smtl.syntax.dialects, smtl.monitor, smtl.semantics.imports
        smtl.parse("F(c & X a)"), smtl.semantics.imports.standard("std/strategy")
        print(*{name.split(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)
    """
    unlisted = {"_missing_stdlib_info"}  # Python 3.15's own, which its list of names leaves out
    assert set(python(code, text=True).split()) - unlisted == {"lark", "smtl", "smtl_grammar"}


def test_every_public_name_is_there():
    assert all(getattr(smtl.syntax, name) for name in dir(smtl.syntax))
    assert not hasattr(smtl.syntax, "nothing")


def test_walk_fold_and_rewrite():
    tree = parse("F[0,1] a & !b")
    assert [str(node) for node in walk(tree)][1:] == ["F[0,1] a", "a", "[0,1]", "0", "1", "!b", "b"]
    assert fold(tree, lambda node, sizes: 1 + sum(sizes)) == tree.size == 8
    assert rewrite(tree, lambda x: x.operand if isinstance(x, n.Not) else x) == parse(
        "F[0,1] a & b"
    )


def test_substitution_is_simultaneous_and_reaches_every_operand():
    values = {"a": parse("b | c"), "b": parse("a"), "d": parse("5")}
    assert substitute(parse("a W F[0,d] b & prev(a)"), values) == parse(
        "(b | c) W F[0,5] a & prev(b | c)"
    )


def test_features():
    assert features(parse('F[0,inf](b & abs(x) > b) U `my k` = "a"')) == ("b", "x", "my k")
    assert features(parse("(forall v in k: x = v) & y = w")) == ("k", "x", "y", "w")


@pytest.mark.parametrize(
    ("formula", "ahead", "back"),
    [
        ("x > 1", 0, 0),
        ("F[1,5] X a", 6, 0),
        ("X Y a", 1, 0),
        ("F[2,3] O[0,5] a", 3, 3),
        ("X a U[0,4] b", 4, 0),
        ("prev(x) > x & H[2,9;0.5](a given X b)", 0, 9),
        ("F a", math.inf, 0),
        ("count[1,4](X a) > past_sum[0,2](x)", 5, 2),
        ("O[0,5s] a & last(x) > 1", 0, math.inf),
        ("exists v in x: y = v", math.inf, math.inf),
        ("x > initial(x)", 0, math.inf),
        ("G[0,1e400] F a", math.inf, 0),
    ],
)
def test_reach(formula, ahead, back):
    assert reach(parse(formula)) == Reach(ahead, back)


def test_no_verdict_depends_on_a_step_out_of_reach():
    for formula, rows in cases(200, 24, atom=any_atom, depth=2, endless=0.05):
        far, t = reach(formula), len(rows) // 2
        first, last = max(0, t - far.back), min(len(rows), t + far.ahead)
        cut = reference.evaluate(formula, rows[first : last + 1])
        assert cut[t - first] == reference.evaluate(formula, rows)[t], formula


@pytest.mark.parametrize("formula", ["t(a)", "F[0,d] a"])
def test_what_is_not_expanded_has_no_reach(formula):
    with pytest.raises(Error):
        reach(parse(formula))


def test_the_normal_form_keeps_the_verdicts_and_the_unknowns():
    for formula, rows in cases(300, 7):
        for signed in (formula, n.Not(formula)):
            normal = normal_form(signed)
            assert reference.evaluate(normal, rows) == reference.evaluate(signed, rows), signed
            for node in walk(normal):
                assert not isinstance(node, n.Implies | n.Iff)
                if isinstance(node, n.Not) and not isinstance(inner := node.operand, n.Name):
                    assert inner.op == "S" or inner.bounds.rate, signed


def test_so_it_does_with_quantifiers_and_clock_time():
    for seed in range(100):
        formulas = Formulas(seed)
        formula, rows = parse(f"!{formulas.quantified()}"), trace(formulas.rng, 1 + seed % 7)
        assert reference.evaluate(normal_form(formula), rows) == reference.evaluate(formula, rows)


def test_aggregates_read_no_step_out_of_reach():
    bounded = 0
    for seed in range(300):
        formulas = Formulas(seed, timed=0)
        formula, rows = parse(f"{formulas.value(1)} > 0.3"), trace(formulas.rng, 24)
        far = reach(formula)
        first, last = max(0, 12 - far.back), min(24, 12 + far.ahead)
        cut = reference.evaluate(formula, rows[first : last + 1])
        assert cut[12 - first] == reference.evaluate(formula, rows)[12], formula
        bounded += 1 < far.ahead + far.back < 12
    assert bounded > 10


def test_a_normal_form():
    assert str(normal_form(parse("!G(a -> X(b U[0,3] x > 1))"))) == "F(a & WX(!b R[0,3] !(x > 1)))"


def test_a_negation_passes_through_a_quantifier():
    normal = normal_form(parse("!forall v in x: F[0,5s](y = v)"))
    assert str(normal) == "exists v in x: G[0,5s] !(y = v)"


def test_a_normal_form_that_doubles_too_often_is_refused():
    with pytest.raises(Error, match="1,000,000 nodes"):
        normal_form(parse("a <-> " * 60 + "a"))
