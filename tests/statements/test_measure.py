import numpy as np
import polars as pl
import pytest
from scipy import stats

import smtl
from tests.support import SAMPLES

ROWS = pl.read_csv(SAMPLES / "agent.csv")


def test_the_figures_are_those_of_scipy(robots):
    table = robots.run("split agent by final(status) as ends; measure final(battery) on ends")
    assert table.columns == ["group", "value", "mean", "low", "high", "median", "min", "max"]
    lasts = ROWS.group_by("episode").last()
    for group, value, *figures in table.rows():
        x = lasts.filter(status=group)["battery"].to_numpy()
        ends = stats.ttest_1samp(x, 0).confidence_interval()
        assert value == "final(battery)"
        assert figures == pytest.approx([x.mean(), *ends, np.median(x), x.min(), x.max()])


def test_a_formula_is_a_share_with_wilsons_interval(robots):
    row = robots.run("measure F(status = delivered) on agent").row(0, named=True)
    ends = stats.binomtest(89, 100).proportion_ci(method="wilson")
    assert (row["mean"], row["low"], row["high"]) == pytest.approx((0.89, *ends))


def test_per_trace_lists_numbers_or_labels(robots):
    table = robots.run("measure length(), final(battery) on agent per trace")
    assert table.columns == ["group", "trace", "value", "result"]
    first = ROWS.filter(episode=0)
    assert table.rows()[:2] == [
        (None, 0, "length()", len(first)),
        (None, 0, "final(battery)", first["battery"][-1]),
    ]
    assert (
        robots.run("measure final(status) on agent per trace")["result"][0] == first["status"][-1]
    )
    with pytest.raises(smtl.Error, match="is a label, which has no mean"):
        robots.run("measure final(status) on agent")


def test_repeating_steps_does_not_narrow_the_interval():
    frame = pl.DataFrame({"trace": np.arange(6).repeat(50), "x": np.arange(6.0).repeat(50) ** 2})
    session = smtl.Session(t=frame)
    by_trace, by_step = (session.run(f"measure x on t {unit}").row(0) for unit in ("", "per step"))
    assert by_step[2:] == pytest.approx(by_trace[2:])


def test_missing_values_are_counted_and_one_trace_has_no_interval():
    frame = pl.DataFrame({"trace": [0, 1, 2], "k": ["a", "a", "b"], "x": [2.5, None, None]})
    *_, result = smtl.Session(t=frame).execute("split t by k as g; measure x on g")
    assert result.table["mean", "low", "max"].rows() == [(2.5, None, 2.5), (None, None, None)]
    assert result.notes == ("x is missing in 2 of 3 traces; its figures are of the other 1.",)


def test_a_bare_column_is_said_to_be_read_at_the_first_step(robots):
    (result,) = robots.execute("measure battery, episode, final(battery) on agent")
    assert [note.split()[0] for note in result.notes] == ["battery"]


def test_a_set_split_by_a_number_is_drawn_as_a_curve(robots):
    *_, result = robots.execute("split agent by initial(distance) as d; measure length() on d")
    (axes,) = result.display.painter().figure(result).axes
    assert axes.lines[0].get_xydata().tolist() == result.table["group", "mean"].to_numpy().tolist()
    assert axes.get_xlabel() == "initial(distance)"
    band = np.concatenate([path.vertices for path in axes.collections[0].get_paths()])[:, 1]
    assert (band.min(), band.max()) == (result.table["low"].min(), result.table["high"].max())
