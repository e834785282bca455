import random
from collections import defaultdict

import numpy as np
import polars as pl
import pytest
from PIL import Image

import smtl
from smtl.display.pictures.occupancy import PALETTES, pixels
from tests.support import public_data

WALK = {"trace": [0, 0, 0, 1, 1], "X": [0, 1, 2, 0, 0], "Y": [0, 0, 0, 0, 1], "name": list("abcde")}


def found(text, **columns):
    *_, result = smtl.Session(runs=pl.DataFrame(columns or WALK)).execute(text)
    return result


def test_shares_and_mean_times_worked_out_on_paper():
    result = found("occupancy on runs")
    share, time = result.details.grid(0, 0)
    assert share.tolist() == [[0.4, 0.2, 0.2], [0.2, 0, 0]]
    np.testing.assert_equal(time, [[0, 0.5, 1], [1, np.nan, np.nan]])
    assert result.table.rows() == [(None, "agent", 2, 4, 0, 0, 0.4, 0)]


def test_time_cuts_each_trace_by_its_own_length():
    share, _ = found("occupancy on runs with time = 0.5").details.grid(0, 0)
    assert share.tolist() == [[0.4, 0.2, 0], [0, 0, 0]]


@pytest.mark.parametrize("seed", range(4))
def test_many_units_groups_and_gaps_against_loops(seed):
    dice, names = random.Random(seed), [f"{axis}_Enemy_{i}" for i in (10, 2, 1) for axis in "YX"]
    rows = [
        {"trace": trace, "kind": trace % 2, "time": step / max(length - 1, 1)}
        | {name: dice.choice([0, 1, 2, 3, None]) for name in names}
        for trace in range(20)
        for length in [dice.randint(1, 9)]
        for step in range(length)
    ]
    session = smtl.Session(runs=pl.DataFrame(rows))
    *_, result = session.execute("split runs by kind as kinds; occupancy on kinds")
    for group, moments in (0, 40), (1, 40), (1, 20):
        own, visits = [row for row in rows if row["kind"] == group], defaultdict(list)
        for row in own:
            for cell in {(row[f"Y_Enemy_{i}"], row[f"X_Enemy_{i}"]) for i in (1, 2, 10)}:
                if None not in cell and row["time"] <= moments / 40:
                    visits[cell].append(row["time"])
        share, time = result.details.grid(group, 0, moments)
        assert np.count_nonzero(share) == len(visits)
        for cell, times in visits.items():
            assert (share[cell], time[cell]) == pytest.approx(
                (len(times) / len(own), np.mean(times))
            )


def test_colour_is_time_and_opacity_is_frequency():
    columns = {"x": [0] + [1] * 4 + [2] * 3 + [3], "y": [0] * 9, "far": [9] + [None] * 7 + [3]}
    result = found("occupancy on runs with x = x, y = y, enemy_x = far, enemy_y = y", **columns)
    (row,) = pixels(result.details, 0)
    assert row[0, :3] == pytest.approx(PALETTES["agent"](0.0)[:3])
    assert row[9] == pytest.approx(PALETTES["enemy"](0.0))
    assert (row[1, 3], row[5, 3]) == (1, 0)
    assert row[2, 3] == pytest.approx(3 * row[0, 3])
    blue, red = (PALETTES[force](1.0)[0] for force in ("agent", "enemy"))
    assert blue < row[3, 0] < red


@pytest.mark.parametrize(
    ("x", "y", "shape"),
    [
        ([0.5, 4.5], [1.0, 3.0], (50, 100)),
        ([0.5, 4.5], [1.0, 900.0], (100, 100)),
        ([0.5, 4.5], [1.0, 1.0], (1, 100)),
        ([0.5, float("inf")], [1.0, 1.0], (1, 1)),
        ([0, 10**6], [0, 10**6], (100, 100)),
    ],
)
def test_the_grid_suits_the_data(x, y, shape, tmp_path):
    result = found(f'occupancy on runs into "{tmp_path}/a.png"', x=x, y=y)
    assert result.details.grid(0, 0)[0].shape == shape


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("x = X", "give both x and y"),
        ("x = name, y = Y", "no number"),
        ('x = "nam*", y = Y', "no number"),
        ('x = "Z*", y = Y', "no column matches"),
        ('x = "[XY]", y = Y', "not 2 and 1"),
        ("x = {1, 2}, y = Y", "a name or a glob"),
        ("x = nowhere, y = Y", "no step has both"),
        ("time = 2", "at most 1"),
        ("cells = 100000", "to 500"),
    ],
)
def test_mistakes_are_named(options, complaint):
    with pytest.raises(smtl.Error, match=complaint):
        found(f"value nowhere = sqrt(0 - 1); occupancy on runs with {options}")


def test_positions_are_not_guessed_from_other_names():
    with pytest.raises(smtl.Error, match="with x = "):
        found("occupancy on runs", a=[1], b=[2])


def test_the_animation_grows_and_the_report_has_the_picture(tmp_path):
    session = smtl.Session(runs=pl.DataFrame(WALK))
    session.run(f'occupancy on runs into "{tmp_path}/a.gif"; report into "{tmp_path}/a.html"')
    with Image.open(tmp_path / "a.gif") as film:
        first = np.array(film.convert("L")).mean()
        film.seek(39)
        assert np.array(film.convert("L")).mean() < first - 10
    page = (tmp_path / "a.html").read_text()
    assert "data:image/" in page
    assert "from green at the start" in page


def test_deepracer_laps_draw_a_closed_track():
    session = smtl.Session(cars=str(public_data("rl-episodes/deepracer/discrete/*.csv.gz")))
    (result,) = session.execute('occupancy on cars where F(episode_status = "lap_complete")')
    share, _ = result.details.grid(0, 0)
    assert (result.table["traces"][0], share.sum()) == (42, pytest.approx(1))
    assert share.any(axis=0).all()
    assert not share[20:30, 25:40].any()  # the infield
