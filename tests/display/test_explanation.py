import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import smtl
from smtl.analysis.explaining.witnesses import TRUE, UNKNOWN
from smtl.display.explanation import MOST_LINES, explain
from smtl.engine import reference
from smtl.semantics.types import Schema
from smtl.syntax import nodes as n
from tests.engine import generators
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


CALLS = {
    "time": [0.0, 0.1, 0.3, 1.0, 2.5, 6.0, 6.2],
    "tool": [None, "lookup", "cancel", None, "cancel", "cancel", "lookup"],
    "id": [None, "A", "A", None, "B", "B", "B"],
    "speed": [1.0, 2.0, 31.5, 4.0, None, 6.0, 7.0],
}
WITH_VALUES = """
forall r in id: G(tool = cancel & id = r -> O(tool = lookup & id = r)) | 4 | fails at step 4 for r = "B": tool is "cancel", and id is "B", and tool = "lookup" & id = "B" never holds from step 0 to 4
forall r in id: F(tool = lookup & id = r) | 0 | holds: F(tool = "lookup" & id = r) holds for each of the 2 values of id
exists r in id: F(speed > 50 & id = r) | 0 | fails: F(speed > 50 & id = r) holds for none of the 2 values of id
exists r in id: F(speed > 30 & id = r) | 2 | holds at step 2 for r = "A": speed > 30 holds (speed is 31.5), and id is "A"
forall t in tool, r in id: count(tool = t & id = r) < 2 | 5 | fails for t = "cancel", r = "B": count(tool = "cancel" & id = "B") < 2 does not hold (the count is 2, at steps 4, 5)
G(tool = cancel -> F[0,2s] tool = lookup) | 2 | fails at step 2 (0.3s in): tool is "cancel", and tool = "lookup" does not follow within 2s (it comes after 5.9s)
G(tool = cancel -> O[0,2s] tool = lookup) | 4 | fails at step 4 (2.5s in): tool is "cancel", and tool = "lookup" never holds from step 3 to 4 (it last did 2.4s before)
F[3s,4s] tool = cancel | 0 | fails: the window of F[3s,4s](tool = "cancel") at step 0 has no step in it
G[0,3s;0.8] speed > 3 | 0 | fails: speed > 3 holds for 2.2s of the 6s from step 0, short of the 4.8s that make 80%
highest(speed) < 30 | 2 | fails: highest(speed) < 30 does not hold (highest(speed) is 31.5, at step 2)
margin(G(speed < 30)) > 0 | 0 | fails: margin(G(speed < 30)) > 0 does not hold (the margin is -1.5)
count(tool = cancel) = 2 | 5 | fails: count(tool = "cancel") is 3 (not 2), at steps 2, 4, 5
G(tool = cancel -> id = last(id, tool = lookup)) | 4 | fails at step 4: tool is "cancel", and id = last(id, tool = "lookup") does not hold (id is "B", and last(id, tool = "lookup") is "A", from step 1)
G(tool = lookup -> upcoming(time, tool = cancel) - time <= 1) | 6 | fails at step 6: tool is "lookup", and tool = "cancel" never holds after step 6
tool = cancel | 0 | fails at step 0: tool is empty
"""  # noqa: E501


def on_calls(text):
    trace = smtl.load(pl.DataFrame(CALLS).with_columns(trace=0), trace="trace")
    return explain(Schema(trace).formula(smtl.parse(text)), trace, 0)


@pytest.mark.parametrize("case", WITH_VALUES.strip().splitlines())
def test_the_sentence_gives_the_offending_values_and_times(case):
    formula, focus, sentence = case.split(" | ")
    assert (on_calls(formula).focus, on_calls(formula).sentence) == (int(focus), sentence)


def test_long_times_and_labels_stay_readable():
    frame = pl.DataFrame({"time": [0, 61, 9066], "text": ["a", "b" * 500, "c"], "trace": 0})
    trace = smtl.load(frame, trace="trace")
    late = explain(smtl.parse('G(step() = 1 -> F[0,1h] text = "c")'), trace, 0).sentence
    assert late.startswith("fails at step 1 (1min 1s in)")
    assert late.endswith("within 1h (it comes after 2h 30min 5s)")
    found = explain(smtl.parse("forall v in text: count(text = v & step() = 1) < 1"), trace, 0)
    assert len(found.sentence) < 320
    assert max(len(line.formula) for line in found.lines) < 80


def test_under_a_quantifier_lie_its_instance_and_the_steps_that_are_counted():
    lines = on_calls("forall r in id: count(tool = cancel & id = r) < 2").lines
    assert lines[2].formula == 'tool = "cancel" & id = "B"'
    assert np.flatnonzero(lines[2].decides).tolist() == [4, 5]


def test_on_the_clock_the_marked_steps_settle_the_verdict():
    for seed in range(150):
        f = generators.Formulas(seed, timed=1)
        formula, rows = smtl.parse(f.formula(2, f.flag)), generators.trace(f.rng, 9)
        found = explain(formula, generators.loaded([rows]), 0)
        kept = {(x.node.name, t) for x in found.atoms() for t in np.flatnonzero(x.decides)}
        for filler in (True, False):
            other = [
                row | {name: filler for name in "abc" if (name, t) not in kept}
                for t, row in enumerate(rows)
            ]
            assert reference.evaluate(formula, other)[0] == found.holds, str(formula)


def test_any_quantifier_or_value_can_be_explained():
    for seed in range(120):
        f = generators.Formulas(seed)
        text = f.pick([f.quantified(), f"G({f.value()} > 0)", f"F({f.label_test()})"])
        trace = generators.loaded([generators.trace(f.rng, 9)])
        found = explain(smtl.parse(text), trace, 0)
        assert found.sentence.startswith("holds" if smtl.check(text, trace)[0] else "fails")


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
