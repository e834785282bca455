import matplotlib
import numpy as np
import polars as pl
import pytest
from PIL import Image

import smtl
from smtl.display.rasters import raster
from tests.support import traces_of


def figure_of(session, text):
    *_, result = session.execute(text)
    return result, result.display.painter().figure(result)


def test_the_dots_and_lines_are_the_shares_and_their_intervals(robots):
    result, figure = figure_of(robots, "strategies on agent against random top 1")
    shares, *rasters = figure.axes
    p, q = (line.get_xdata() for line in shares.lines)
    assert (list(p), list(q)) == (result.table["p"].to_list(), result.table["q"].to_list())
    ends = [tuple(lines.get_segments()[0][:, 0]) for lines in shares.collections]
    assert ends[: len(p)] == result.table.select("p_low", "p_high").rows()
    assert len([axes for axes in rasters if axes.images]) == 4


def test_a_raster_lines_traces_up_where_the_trigger_turns_true():
    traces = traces_of("c=1001 a=0011", "c=0100 a=1100", "c=110 a=001", "c=00 a=11")
    cells, count = raster(traces, smtl.parse("c"), smtl.parse("a"), np.arange(-1, 2))
    assert (cells.tolist(), count) == ([[1, 1, -1], [1, 1, 0], [-1, 0, 0]], 3)


def test_the_picture_of_clusters(robots):
    result, figure = figure_of(robots, 'cluster agent by counts(features("action")) as groups')
    scores, distances, tree = figure.axes[:3]
    assert list(scores.lines[0].get_ydata()) == list(result.details.scores.values())
    sizes = result.table["traces"].to_list()
    assert [outline.get_width() for outline in distances.patches] == sizes
    matrix, first = distances.images[0].get_array(), slice(sizes[0])
    assert matrix[first, first].sum() == pytest.approx(result.details.distances[first, first].sum())
    assert len(tree.collections[0].get_segments()) == 99


@pytest.mark.parametrize(
    "text",
    [
        "cluster one as groups",
        "infer F A for A in {a} on one against one",
        "infer F(A & X a) for A in {a} on one per step",
        "explain a on one",
    ],
)
def test_pictures_of_next_to_nothing(text, tmp_path):
    session = smtl.Session(one=pl.DataFrame({"a": [True, True, False]}))
    session.run(f'{text} into "{tmp_path.as_posix()}/p.png"')
    with Image.open(tmp_path / "p.png") as image:
        assert image.convert("L").getextrema()[0] < 100


def test_a_picture_repeats_exactly_whatever_the_users_settings(robots, tmp_path):
    text = 'explain F obstacle on agent into "{}"'.format
    robots.run(text(tmp_path / "one.svg"))
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        robots.run(text(tmp_path / "two.svg"))
        assert matplotlib.rcParams["font.size"] == 30
    assert (tmp_path / "one.svg").read_bytes() == (tmp_path / "two.svg").read_bytes()
