"""One pipeline judges, so neither a spelling, nor a name, nor the statement changes a figure."""

import numpy as np
import polars as pl
import pytest

import smtl
from smtl.analysis.assess import assess
from smtl.analysis.comparison import Design, compare
from smtl.analysis.findings import Candidates
from smtl.semantics.roles import assign_roles
from smtl.syntax import nodes as n
from tests.analysis import planted

COLUMNS = ["c", "d", "a", "b"]
WORDS = ["formula", "english"]


def agents(seed, columns=COLUMNS):
    """In x, a is common whatever c is, and b follows d. In y, all is noise."""
    rng = np.random.default_rng(seed)
    x, y = (planted.noise(rng, 80, 2, 2) for _ in "xy")
    for matrix in x:
        matrix[:, 2] = rng.random(len(matrix)) < 0.97
        matrix[1:, 3] = matrix[:-1, 1] | (rng.random(len(matrix) - 1) < 0.1)
    return smtl.Session(
        x=smtl.Traces.from_arrays(x, columns), y=smtl.Traces.from_arrays(y, columns)
    )


def row_of(session, formula, options=""):
    table = session.run(f"infer {formula} on x against y top all {options}")
    return table.drop(WORDS).row(0, named=True)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("caveat", "spellings"),
    [
        (
            "timing",
            [
                "F(c & X G[0,5;1.0] a)",
                "F(X G[0,5;1.0] a & c)",
                "!G(c -> !X G[0,5;1.0] a)",
                "F(c & G[1,6;1.0] a)",
            ],
        ),
        ("timing", ["G(c -> a)", "G(!c | a)", "G(a | !c)", "!F(c & !a)", "G !(!a & c)"]),
        (None, ["G(d -> WX b)", "G(WX b | !d)", "!F(d & X !b)", "G(!WX b -> !d)"]),
        (None, ["G(d & c -> WX b)", "G(c -> (d -> WX b))", "G(!c | WX b | !d)"]),
    ],
)
def test_an_equivalent_spelling_gets_the_same_row(seed, caveat, spellings):
    session = agents(seed)
    first, *others = (row_of(session, spelling) for spelling in spellings)
    assert first["caveat"] == caveat
    assert first["when"] is not None
    assert ("triggered" in first) == spellings[0].startswith("G")
    assert others == [first] * len(others)


def test_a_guard_that_cannot_be_applied_says_so():
    (result,) = agents(0).execute("infer G(d -> WX(b W b)), G(d -> WX b) on x against y top all")
    unchecked = dict(result.table.select("formula", "unchecked").rows())
    assert unchecked["G(d -> WX b)"] is None
    assert sorted(unchecked.values(), key=bool) == [None, "timing"]
    assert any("timing of 1 row is unchecked" in note for note in result.notes)


@pytest.mark.parametrize("name", ["next_obstacle", "terminal", "returns", "zz"])
def test_a_renamed_column_gets_the_same_table(name):
    def table(session):
        return session.run("strategies on x against y with actions = {a, b}")

    usual, renamed = table(agents(0)), table(agents(0, ["c", name, "a", "b"]))
    assert "d" in usual["feature"]
    assert renamed.drop("feature", *WORDS).equals(usual.drop("feature", *WORDS))


@pytest.mark.parametrize("options", ["holdout = 0", "holdout = 0.3", "holdout = 0.3, within = c"])
@pytest.mark.parametrize("search", ["strategies", "learn"])
def test_another_statement_gives_a_formula_the_same_figures(search, options):
    session = agents(1, ["c", "d", "action_a", "action_b"])
    extra = ", rounds = 1" * (search == "learn")
    table = session.run(f"{search} on x against y with {options}{extra}")
    assert len(table)
    for row in table.drop("english", "p_value", "unchecked").iter_rows(named=True):
        again = row_of(session, row["formula"], f"with {options}")
        shared = [name for name in row if name in again and row[name] is not None]
        assert {"satisfied", "total", "score", "q_high"} <= set(shared)
        assert {name: again[name] for name in shared} == {name: row[name] for name in shared}
        assert again["caveat"] == row["caveat"]


@pytest.mark.parametrize("share", [0, 0.3])
@pytest.mark.parametrize("search", ["infer F obstacle", "strategies", "chains", "learn"])
def test_the_total_is_of_all_the_traces_whatever_is_held_out(robots, search, share):
    rounds = ", rounds = 1" * (search == "learn")
    top = "top all" * search.startswith("infer")
    table = robots.run(f"{search} on agent against random {top} with holdout = {share}{rounds}")
    assert set(table["total"]) == {100}


def test_the_holdout_is_stratified_and_the_same_with_any_baseline():
    session = agents(2)
    session.run("split x by c as groups")
    groups, design = session.sets["groups"], Design(holdout=0.25)
    alone = compare(groups, None, design)
    for contrast in alone.contrasts:
        held, size = contrast.held_out.ours, contrast.samples.ours.sum()
        assert held.sum() == round(size / 4)
        assert ((held ^ contrast.searched.ours) == contrast.samples.ours).all()
    for baseline in (groups, session.sets["y"]):
        assert (compare(groups, baseline, design).is_held_out[:80] == alone.is_held_out).all()
    assert compare(groups, None, Design(holdout=0)).contrasts[0].held_out is None


def test_the_search_does_not_see_the_holdout():
    flags = pl.DataFrame({"trace": range(40), "a": False, "b": [True] * 4 + [False] * 36})
    held = compare(smtl.Session(x=flags).sets["x"], None, Design(holdout=0.5)).is_held_out
    session = smtl.Session(
        x=flags.with_columns(a=held, b=pl.col("b") | ~held & (np.arange(40) < 9))
    )
    table = session.run("infer P for P in {a, b} on x top 1 with holdout = 0.5")
    assert table["formula"].to_list() == ["b"]


def test_an_adaptive_search_is_tested_on_the_holdout_alone():
    session = agents(3)
    sets, formula = (session.sets["x"], session.sets["y"]), smtl.parse("G(d -> WX b)")

    def p_values(holdout):
        candidates = Candidates.of([[formula] * 2], tried=9, peeked=np.array([False, True]))
        found = assess(candidates, compare(*sets, Design(holdout=holdout)), assign_roles(*sets))
        return found.table["p_value"].to_list()

    assert p_values(0.3) == [1 / 1001, None]
    assert p_values(0) == [None, None]
    assert p_values(0.02)[0] > 0.05


@pytest.mark.parametrize(
    "template", ["G(C -> (H[1,k;r] A | X C))", "F(C & X G[0,k;r] A)", "G(C -> F[0,k] G[0,2;r] A)"]
)
def test_no_guard_builds_a_tree_for_each_candidate(template, monkeypatch):
    built, original = [], n.Node.__post_init__
    monkeypatch.setattr(n.Node, "__post_init__", lambda node: built.append(original(node)))
    numbers = "k in {1..30}, r in {0.02..1.0 by 0.02}"
    search = f"infer {template} for C in literals({{c, d}}), A in {{a, b}}, {numbers}"
    table = agents(0).run(f"{search} on x against y")
    assert len(table)
    assert len(built) < 4 * 2 * 30 * 50 / 4


def test_a_limit_on_a_count_is_no_rule():
    assert "triggered" not in agents(0).run("check !F(c & X F c) on x").columns
