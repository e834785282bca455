import numpy as np
import polars as pl
import pytest

import smtl
from smtl.analysis.search.enumeration import workspace
from tests.analysis.enumeration import problems
from tests.support import public_data


def labelled(formula, seed, count=600):
    """Two numbers that wander, and whether each trace satisfies the formula."""
    rng = np.random.default_rng(seed)
    x, y = 50 + 4 * rng.normal(size=(2, count, 30)).cumsum(axis=2)
    frame = pl.DataFrame({"trace": np.repeat(np.arange(count), 30), "x": x.ravel(), "y": y.ravel()})
    return frame.with_columns(good=np.repeat(smtl.check(formula, frame), 30))


@pytest.mark.parametrize("formula", ["F(x > 83)", "F(x > 57 & y <= 44)", "y > 41 U x <= 36"])
def test_thresholds_are_fitted_to_the_formula_and_are_round(formula):
    session = smtl.Session(runs=labelled(formula, 0))
    best = session.run("learn on runs where good against rest with seconds = 900, rounds = 3")
    assert best.select("formula", "errors").row(0) == (formula, 0)


def test_cuts_keep_the_thresholds_at_their_quantiles():
    session = smtl.Session(runs=labelled("F(x > 83)", 0))
    table = session.run("learn on runs where good against rest with cuts = 1, rounds = 1")
    assert not table["formula"].str.contains("83").any()


def test_the_naval_tracks_are_told_apart_by_a_small_formula():
    tracks = pl.read_parquet(public_data("stl/naval/naval.parquet"))
    taught, unseen = tracks.filter(pl.col("trace") % 5 > 0), tracks.filter(pl.col("trace") % 5 == 0)
    best = smtl.Session(x=taught).run("learn on x where normal against rest").row(0, named=True)
    assert best["size"] <= 5
    assert (smtl.check(best["formula"], unseen) != smtl.check("normal", unseen)).sum() == 0


def test_two_threads_find_what_one_does(monkeypatch):
    sides = problems.flipped(problems.short_problem("F(a & F(b & F c))", 1), 0.05, 1)
    session = smtl.Session(a=problems.traces_from(sides[0]), b=problems.traces_from(sides[1]))
    monkeypatch.setattr(workspace, "PIECE_VECTORS", 1 << 12)
    found = []
    for threads in (1, 2):
        monkeypatch.setattr(workspace, "thread_count", lambda threads=threads: threads)
        *_, result = session.execute("learn on a against b top 20 with rounds = 3, seconds = 900")
        found.append((result.table.rows(), result.details.candidates.tried))
    assert found[0] == found[1]
