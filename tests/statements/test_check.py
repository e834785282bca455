"""`check` and `assert`: missing values, and tests against a baseline."""

from itertools import combinations

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import smtl
from tests.support import traces_of


@pytest.fixture
def gaps():
    """Trace 1 passes only because z is missing, and trace 2 fails."""
    z = [100, 110, 90, 100, None, 90, 100, 130, None]
    return smtl.Session(t=pl.DataFrame({"trace": np.arange(3).repeat(3), "z": z, "action": "go"}))


def test_check_counts_the_passes_that_rest_on_a_missing_value(gaps):
    table = gaps.run("check G(z <= 120), F(z > 105), G(last(z) <= 120) on t")
    assert table["satisfied", "undecided"].rows() == [(2, 1), (2, 0), (2, 0)]
    listed = gaps.run("check G(z <= 120) on t per trace")
    assert listed["holds", "undecided"].rows() == [(True, False), (True, True), (False, False)]
    assert "undecided" not in gaps.run("check F(z > 105) on t")


def test_assert_names_the_column_the_step_and_the_ways_out(gaps):
    with pytest.raises(smtl.AssertionFailed) as failure:
        gaps.run("assert G(z <= 140) on t")
    assert failure.value.message == "assertion is undecided in 2 of 3 traces: traces 1, 2"
    for words in ("z is missing at step 1", 'missing = "skip"', "last(z)"):
        assert words in failure.value.hint
    assert failure.value.offenders.table["trace", "step"].rows() == [(1, 1), (2, 2)]
    gaps.run('assert G(z <= 140) on t with missing = "skip"; assert G(last(z) <= 140) on t')


def test_a_rate_counts_no_undecided_trace(gaps):
    assert gaps.run("assert G(z <= 120) on t with rate = 0.3")["satisfied"][0] == 1
    with pytest.raises(smtl.AssertionFailed, match="trace 2 fails at step 1"):
        gaps.run("assert G(z <= 120) on t with rate = 0.6")


def test_per_step_leaves_out_the_closing_row(robots):
    asked = "action in {move, wait, charge} on agent per step"
    (result,) = robots.execute(f"check {asked}")
    assert result.table["satisfied", "total"].row(0) == (3077, 3077)
    assert "is unknown at 100 steps" in result.notes[0]
    assert robots.run(f"infer {asked}")["satisfied", "total"].row(0) == (3077, 3077)


@pytest.mark.parametrize(
    "rule",
    [
        "G(battery > 500 -> X obstacle)",
        "forall a in action: G(action = a & battery > 500 -> X obstacle)",
    ],
)
def test_an_assertion_that_nothing_triggers_says_so_in_python(robots, rule, caplog):
    robots.run(f"assert {rule} on agent")
    assert "holds vacuously" in caplog.text
    assert "holds vacuously" in robots.results[-1].notes[0]


def session_of(ours, theirs, strata=None):
    frames = [
        pl.DataFrame({"trace": range(len(a)), "a": np.array(a, bool), "k": k or 0})
        for a, k in zip((ours, theirs), strata or (None, None), strict=True)
    ]
    return smtl.Session(new=frames[0], old=frames[1])


@settings(max_examples=25)
@given(*[st.lists(st.booleans(), min_size=1, max_size=60)] * 2)
def test_the_p_value_is_fishers(ours, theirs):
    row = session_of(ours, theirs).run("check a on new against old").row(0, named=True)
    counts = [[sum(side), len(side) - sum(side)] for side in (ours, theirs)]
    assert row["p_value"] == pytest.approx(stats.fisher_exact(counts).pvalue)
    assert (row["p"], row["q"]) == pytest.approx((np.mean(ours), np.mean(theirs)))


def test_with_strata_it_is_the_share_of_all_dealings_that_are_no_likelier():
    ours, theirs = [1, 1, 1, 1, 0, 1], [0, 0, 1, 0, 0, 0, 1]
    strata = [0, 0, 0, 1, 1, 2], [0, 0, 0, 1, 1, 1, 3]
    sums = [
        sum(first) + sum(second)
        for first in combinations(ours[:3] + theirs[:3], 3)
        for second in combinations(ours[3:5] + theirs[3:6], 2)
    ]
    chances = np.bincount(sums) / len(sums)
    table = session_of(ours, theirs, strata).run("check a on new against old with within = k")
    assert table["p_value"][0] == pytest.approx(chances[chances <= chances[4]].sum())


def test_within_sees_through_simpsons_paradox():
    """The new agent is as good at each task, and was given more of the hard one."""
    ours, theirs = [1] * 18 + [0] * 2 + [1] * 16 + [0] * 64, [1] * 72 + [0] * 8 + [1] * 4 + [0] * 16
    session = session_of(ours, theirs, ([0] * 20 + [1] * 80, [0] * 80 + [1] * 20))
    with pytest.raises(smtl.AssertionFailed, match=r"34% of 100 traces and in 76% .* worse beyond"):
        session.run("assert a on new against old")
    row = session.run("assert a on new against old with within = k").row(0, named=True)
    assert (row["p_within"], row["q_within"], row["p_value"]) == pytest.approx((0.55, 0.55, 1))


def test_assert_fails_only_where_the_set_is_worse_beyond_chance():
    good, bad, near = [1] * 45 + [0] * 5, [1] * 25 + [0] * 25, [1] * 42 + [0] * 8
    for ours, theirs in ((good, bad), (near, good)):
        session_of(ours, theirs).run("assert a on new against old")
    for ours, options in ((bad, ""), (near, "with level = 0.9"), (near, "with rate = 0.9")):
        with pytest.raises(smtl.AssertionFailed):
            session_of(ours, good).run(f"assert a on new against old {options}")


def test_groups_share_one_level():
    ours, theirs = [1] * 9 + [0] + [1, 0] * 10, [1] * 3 + [0] * 7
    session = session_of(ours, theirs, (list(np.arange(3).repeat(10)), None))
    table = session.run("split new by k as g; check a on g against old")
    assert table["p_value"][0] == pytest.approx(3 * stats.fisher_exact([[9, 1], [3, 7]]).pvalue)


def test_many_steps_of_few_traces_are_little_evidence():
    ours, theirs = ["a=" + "1" * 300] * 2, ["a=" + "0" * 300] * 2
    session = smtl.Session(new=traces_of(*ours), old=traces_of(*theirs))
    assert session.run("check a on new against old per step")["p_value"][0] == pytest.approx(
        1 / 3, 0.15
    )
    session = smtl.Session(new=traces_of(*ours * 8), old=traces_of(*theirs * 8))
    assert session.run("check a on new against old per step")["p_value"][0] < 0.005


def test_a_curve_has_wilsons_intervals(robots):
    *_, result = robots.execute("split agent by initial(distance) as d; check G(battery > 20) on d")
    (axes,) = result.display.painter().figure(result).axes
    first = result.table.row(0, named=True)
    ends = stats.binomtest(first["satisfied"], first["total"]).proportion_ci(method="wilson")
    band = axes.collections[0].get_paths()[0].vertices
    heights = band[band[:, 0] == first["group"], 1]
    assert (heights.min(), heights.max()) == pytest.approx(tuple(ends))
    assert "<img" in result._repr_html_()
