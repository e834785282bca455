import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import smtl
from smtl.analysis.clustering.gaps import gaps_in
from smtl.analysis.clustering.habits import Habit, StepCounter
from smtl.analysis.clustering.rows import delayed, rows_of
from tests.support import traces_of


def written_of_length(length):
    column = st.text("01?", min_size=length, max_size=length)
    return st.tuples(column, column)


WRITTEN = st.lists(
    st.sampled_from([1, 3, 63, 64, 130]).flatmap(written_of_length), min_size=1, max_size=4
)


@settings(max_examples=40)
@given(WRITTEN)
def test_tallies_equal_a_count_of_the_steps(written):
    traces, (a, c) = traces_of(*(f"a={a} c={c}" for a, c in written)), map(smtl.parse, "ac")
    habits = [Habit(a, c), Habit(c, a)]
    tally = StepCounter.of(traces, habits).tally(habits)
    for trace, columns in enumerate(written):
        steps = [action + context for action, context in zip(*columns, strict=True)]
        found = [
            each[1, trace] for each in (tally.steps, tally.actions, tally.contexts, tally.both)
        ]
        kinds = ["10 11 1? 00 01 0?", "10 11 1?", "11 01", "11"]
        assert found == [sum(step in kind.split() for step in steps) for kind in kinds]
    previous = rows_of(traces, [smtl.parse("Y a")])
    assert np.array_equal(delayed(rows_of(traces, [a]), traces), previous)


def test_a_gap_is_cut_between_its_crowds():
    rng = np.random.default_rng(0)
    numbers = np.r_[rng.normal(0, 1, 270), rng.normal(12, 1, 30)]
    gaps = gaps_in(np.array([numbers, -numbers]))
    assert (gaps.clarity > 5).all()
    assert 4 < gaps.cuts[0] < 8
    assert -8 < gaps.cuts[1] < -4


def test_one_peak_of_any_shape_has_no_clear_gap():
    rng, shape = np.random.default_rng(0), (50, 400)
    rows = [rng.normal(size=shape), rng.random(shape), rng.exponential(size=shape)]
    rows += [rng.standard_t(2, shape), np.ones(shape)]
    assert gaps_in(np.vstack(rows)).clarity.max() < 4
