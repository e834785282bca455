import numpy as np
import polars as pl
import pytest

import smtl
from smtl.statements.framework.failure import AssertionFailed
from tests.support import traces_of


@pytest.fixture
def small():
    return smtl.Session(x=traces_of("a=10 b=01", "a=00 b=00", "a=11 b=00", "a=?1 b=1?"))


def ids(session, traces):
    return session.run(f"check true on {traces} per trace")["trace"].to_list()


def test_check_counts_traces_steps_and_conditions(small):
    table = small.run("check F a, F b given a on x")
    assert table.columns == ["group", "formula", "satisfied", "total", "p"]
    assert table.rows() == [(None, "F a", 3, 4, 0.75), (None, "F b given a", 1, 2, 0.5)]
    assert small.run("check a, X b given a, a given false on x per step").select(
        "satisfied", "total", "p"
    ).rows() == [(4, 7, 4 / 7), (1, 4, 0.25), (0, 0, None)]
    assert small.run("check F b given a on x per trace").rows() == [
        (None, 0, "F b given a", True),
        (None, 2, "F b given a", False),
    ]


def test_a_response_rule_shows_how_often_it_was_triggered(small):
    (result,) = small.execute("check G(a -> X b), G(a & b -> X b), F a on x")
    assert result.table["triggered"].to_list() == [3, 0, None]
    assert result.notes[0] == "Nothing triggers G(a & b -> X b), so it holds vacuously."


def test_split_groups_by_a_value_or_a_formula(small):
    assert small.run("split x by a as g").rows() == [(False, 1), (True, 2), (None, 1)]
    assert small.run("check F b on g").select("group", "satisfied", "total").rows() == [
        (False, 0, 1),
        (True, 1, 2),
        (None, 1, 1),
    ]
    assert small.run("split x by F b as g").rows() == [(False, 2), (True, 2)]
    small.run('split x by case { "first": a, "other": true } as g')
    assert ids(small, 'g["other"]') == [1, 3]


def test_sets(small):
    assert ids(small, "x where F b") == [0, 3]
    assert ids(small, "x except (x where F b)") == [1, 2]
    assert ids(small, "x except (x where false)") == [0, 1, 2, 3]
    assert ids(small, "x where trace >= 2 where a") == [2]
    assert [len(ids(small, f"sample(x, {size})")) for size in ("1", "3", "0.5", "1.0")] == [
        1,
        3,
        2,
        4,
    ]


def test_samples_repeat_unless_the_seed_changes(robots):
    assert (
        ids(robots, "sample(agent, 9)")
        == ids(robots, "sample(agent, 9)")
        != ids(robots, "sample(agent, 9, seed = 1)")
    )


def test_shifted_keeps_all_but_the_timing(robots):
    robots.run(
        'let moved = shifted(agent, features("action")); '
        "let few = shifted(agent where episode > 90, {action})"
    )
    before, after, few = (robots.sets[name].traces.to_frame() for name in ("agent", "moved", "few"))
    assert after.drop("action").equals(before.drop("action"))
    assert few.equals(after.filter(pl.col("episode") > 90))
    assert not after.equals(before)
    for old, new in zip(*(frame.partition_by("episode") for frame in (before, after)), strict=True):
        assert new["action"][-1] is None
        assert any(
            (np.roll(old["action"][:-1], turn) == new["action"][:-1].to_numpy()).all()
            for turn in range(1, len(old) - 1)
        )


def test_describe(robots):
    rows = {row["column"]: row for row in robots.run("describe agent").to_dicts()}
    assert (rows["length()"]["min"], rows["length()"]["max"]) == (14, 41)
    assert [rows[name]["type"] for name in ("battery", "obstacle", "action")] == [
        "number",
        "Boolean",
        "label",
    ]
    assert (rows["action"]["values"], rows["action"]["missing"]) == ("move, charge, wait", 100)


def test_assert_names_counterexamples(robots):
    robots.run(
        'assert G(status != "exploded") on agent; '
        "assert F status = delivered on agent with rate = 0.89"
    )
    with pytest.raises(AssertionFailed, match="67, 82"):
        robots.run("assert G(status != crashed) on agent")
    with pytest.raises(AssertionFailed):
        robots.run("assert F status = delivered on agent with rate = 0.891")


@pytest.mark.parametrize(
    "body",
    [
        "P W b",
        "b W P",
        "P R b",
        "G[0,1;0.5](P given b)",
        "prev(P) = 1",
        "a S[0.5] P",
        'case { "l": P } = "l"',
    ],
)
def test_a_call_equals_its_expansion(small, body):
    small.run(f"template t(P) = {body}; formula named = a | b")
    table = small.run(f"check t(a | b), t(named), {body.replace('P', '(a | b)')} on x per step")
    assert table["satisfied"].n_unique() == 1


def test_names_keep_the_meaning_that_they_had(small):
    small.run("formula f = a; template t(a) = f & !a; formula f = b")
    assert small.run("check t(b), a & !b on x")["satisfied"].to_list() == [2, 2]


def test_imports_are_relative_to_the_importer(small, tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/inner.smtl").write_text("formula f = F b;")
    (tmp_path / "lib/outer.smtl").write_text('import "inner.smtl"; formula g = !f;')
    (tmp_path / "main.smtl").write_text('import "lib/outer.smtl"; check g on x;')
    *_, result = small.execute_file(tmp_path / "main.smtl")
    assert result.table["satisfied"][0] == 2


def test_a_long_chain_and_deep_nesting_evaluate(small):
    assert small.run(f"check {' & '.join(['a'] * 10_000)} on x")["satisfied"][0] == 2
    assert small.run(f"check {'F(a | ' * 99}b{')' * 99}, {'G ' * 200}a on x")[
        "satisfied"
    ].to_list() == [3, 2]


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("check F battry > 1 on agent", "did you mean battery"),
        ("check status = deliverd on agent", "did you mean delivered"),
        ("check delivered on agent", 'status = "delivered"'),
        ("check F battery on agent", "where true or false is needed"),
        ("check status > 1 on agent", "labels"),
        ("check true on agnt", "did you mean agent"),
        ("check true on agent where false", "no traces"),
        ("assert true on agent where false", "no traces"),
        ("check true on agent[0]", "no groups"),
        ("check true on agent except random", "loaded apart"),
        ("check true on sample(agent, 101)", "cannot sample"),
        ("check true on sample(agent, 1e40)", "cannot sample"),
        ("check true on agent with horizn = 3", "did you mean horizon"),
        ("formula battery = true; check battery on agent", "both a definition and a column"),
        ("template t(P) = F P; check t on agent", "is a template"),
        ("formula f = f; check f on agent", "no column f"),
        ("let rest = agent", "has a meaning"),
    ],
)
def test_refusals_name_the_cause_and_the_place(robots, statement, message):
    with pytest.raises(smtl.Error, match=message) as failure:
        robots.run(statement)
    assert failure.value.span
