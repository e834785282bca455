import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import smtl
from smtl.analysis.explaining.explanation import MOST_LINES, explain
from smtl.analysis.explaining.witnesses import TRUE, UNKNOWN
from smtl.engine import reference
from smtl.syntax import nodes as n
from tests.support import traces_of

WINDOWS = ["", "[0,2]", "[1,3]", "[2,2]", "[2,inf]", "[9,99999999999999999999]"]
RATES = ["[0.5]", "[0,3;0.6]", "[1,4;0.5]", "[1,inf;1.0]"]
PREFIXES = ["!", "X", "WX", "Y", *(op + b for op in "FGOH" for b in WINDOWS)]
PREFIXES += [op + b for op in "GH" for b in RATES]
INFIXES = [*["&", "|", "->", "<->", "W"] * 3, *(op + b for op in "URS" for b in WINDOWS)]
INFIXES += [op + b for op in "US" for b in RATES]
formulas = st.recursive(
    st.sampled_from("abc"),
    lambda inner: (
        st.builds("{} ({})".format, st.sampled_from(PREFIXES), inner)
        | st.builds("({1}) {0} ({2})".format, st.sampled_from(INFIXES), inner, inner)
        | st.builds(
            "{}{}(({}) given ({}))".format,
            st.sampled_from("GH"),
            st.sampled_from(RATES),
            inner,
            inner,
        )
    ),
    max_leaves=4,
).map(smtl.parse)
VALUES = {"1": True, "0": False, "?": None}


def explained(formula, trace):
    return explain(smtl.parse(formula), traces_of(trace), 0)


@settings(max_examples=200)
@given(formulas, st.integers(1, 8), st.integers(0, 2**32))
def test_the_lines_are_right_and_the_marked_steps_settle_the_verdict(formula, length, seed):
    rng = np.random.default_rng(seed)
    signs = {name: "".join(rng.choice(list("1110000?"), length)) for name in "abc"}
    rows = [{name: VALUES[signs[name][t]] for name in signs} for t in range(length)]
    found = explain(formula, traces_of(" ".join(f"{k}={v}" for k, v in signs.items())), 0)
    for line in found.lines:
        shown = [None if value == UNKNOWN else value == TRUE for value in line.signal]
        assert shown == reference.values(line.node, rows)
    assert found.sentence.startswith("holds" if reference.evaluate(formula, rows)[0] else "fails")
    assert 0 <= found.focus < length
    kept = {(line.node.name, t) for line in found.atoms() for t in np.flatnonzero(line.decides)}
    for filler in [[True], [False], *[[True, False, None]] * 10]:
        other = [
            {k: v if (k, t) in kept else filler[rng.integers(len(filler))] for k, v in row.items()}
            for t, row in enumerate(rows)
        ]
        assert reference.evaluate(formula, other)[0] == found.holds


@pytest.mark.parametrize(
    ("formula", "trace", "marks"),
    [
        ("F a", "a=00110", "a=00100"),
        ("G a", "a=11010", "a=00100"),
        ("F[1,2] a", "a=10001", "a=01100"),
        ("G(c -> F[0,1] a)", "c=101100 a=010001", "c=001000 a=001100"),
        ("a U b", "a=1111 b=0011", "a=1100 b=0010"),
        ("a U b", "a=1011 b=0001", "a=0100 b=1100"),
        ("a U[0.5] b", "a=00111 b=01001", "a=11110 b=00001"),
        ("F(c & O a)", "c=00010 a=11000", "c=00010 a=01000"),
    ],
)
def test_no_more_steps_are_marked_than_matter(formula, trace, marks):
    lines = explained(formula, trace).atoms()
    assert " ".join(f"{x.node}={''.join(str(int(d)) for d in x.decides)}" for x in lines) == marks


SENTENCES = """
G(c -> F[0,2] a) | c=01000 a=00001 | fails at step 1: c holds, and a does not follow within 2 steps
G(c -> F[0,2] a) | c=001 a=000 | fails at step 2: c holds, and a does not follow within 2 steps (the trace ends at step 2)
G(c -> F a) | c=000 a=000 | holds: c never holds from step 0 to 2, so nothing is required
G(c -> X a) | c=1100 a=0110 | holds: c holds at 2 steps from step 0 to 3, and at each so does X a
G(c -> X a) | c=01 a=00 | fails at step 1: c holds, and there is no step after step 1
G(c -> X a) | c=010 a=00? | holds: c -> X a holds at every step from step 0 to 2 where it is known
G(c -> O[0,1] a) | c=0001 a=1000 | fails at step 3: c holds, and a never holds from step 2 to 3
F(c & X a) | c=010 a=001 | holds at step 1: c holds, and a holds at step 2
!F a | a=001 | fails at step 2: a holds
F a | a=000 | fails: a never holds from step 0 to 2
a | a=?1 | fails at step 0: a is unknown (a value is missing)
G[3,5] a | a=00 | holds: the window of G[3,5] a at step 0 lies outside the trace
G[0,4;0.7] a | a=111 | fails: a holds at 3 of the 5 steps from step 0, short of the 4 that make 70% (the trace ends at step 2)
G[0.6](a given c) | a=1001 c=1100 | fails: a holds at 1 of the 2 steps from step 0 to 3 where c holds, short of the 2 that make 60%
a U b | a=110 b=001 | holds: b holds at step 2, and a never fails from step 0 to 1
a U b | a=101 b=001 | fails: a does not hold at step 1, and b never holds from step 0 to 1
a U b | a=111 b=000 | fails: b never holds from step 0 to 2
a W b | a=111 b=000 | holds: a never fails from step 0 to 2
a R b | a=010 b=110 | holds: a holds at step 1, and b never fails from step 0 to 1
a R b | a=000 b=101 | fails: b does not hold at step 1, and a never holds at step 0
a U[0.5] b | a=100 b=001 | holds: b holds at step 2, and a holds at 1 of the 2 steps from step 0 to 1
F(c & a S b) | c=0001 a=1111 b=1100 | holds at step 3: c holds, and b holds at step 1, and a never fails from step 2 to 3
"""  # noqa: E501


@pytest.mark.parametrize("case", SENTENCES.strip().splitlines())
def test_sentences(case):
    formula, trace, sentence = case.split(" | ")
    assert explained(formula, trace).sentence == sentence


@pytest.mark.parametrize(
    ("formula", "sentence"),
    [
        ("G(x < 0.1)", "fails at step 1: x < 0.1 does not hold (x is 0.1)"),
        ('G(s = "a")', 'fails at step 1: s is "b" (not "a")'),
        ('G(s != "b")', 'fails at step 1: s is "b"'),
        ("X X(x > 0)", "fails at step 2: x is missing"),
    ],
)
def test_the_sentence_gives_the_value_that_was_found(formula, sentence):
    frame = pl.DataFrame({"x": pl.Series([0, 0.1, None], dtype=pl.Float32), "s": ["a", "b", "a"]})
    assert explain(smtl.parse(formula), smtl.load(frame), 0).sentence == sentence


def test_of_a_long_chain_the_operand_that_decides_is_shown():
    operands = [smtl.parse(f"F[0,{width}] a") for width in range(1, 300)]
    chain = n.And((*operands, smtl.parse("G a"), *operands))
    found = explain(chain, traces_of("a=110"), 0)
    assert len(found.lines) <= MOST_LINES
    assert not found.is_complete
    assert found.sentence == "fails at step 2: a does not hold"
    assert "G a" in [line.formula for line in found.lines]


def test_the_table_has_a_column_for_each_subformula_whatever_its_name():
    table = explained("F(decides & a)", "decides=011 a=?01").table()
    assert table.to_dict(as_series=False) == {
        "step": [0, 1, 2],
        "decides": [False, False, True],
        "F(decides & a)": [True, True, True],
        "decides & a": [False, False, True],
        "`decides`": [False, True, True],
        "a": [None, False, True],
    }
