"""Leaves and scores, against scikit-learn's own on the same rows."""

import numpy as np
import polars as pl
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.tree import DecisionTreeClassifier

import smtl
from smtl.analysis.trees.conditions import threshold
from smtl.analysis.trees.scores import score

ROWS = 240
# Each has 8 values in rising order. Most of them are one and the same number as a float32.
SCALES = {
    "huge": 2**62 + np.arange(8),
    "stamp": 1.7e9 + np.arange(8) * 1e-3,
    "tiny": np.arange(-4, 4) * 1e-300,
    "adjacent": 1 + np.arange(8) * 2.0**-52,
    "single": (np.float32(0.1).view(np.int32) + np.arange(8, dtype=np.int32)).view(np.float32),
    "X": np.array([-np.inf, -1e300, -3, 0, 0.1, 1e39, 1e308, np.inf]),
    "a `b`": np.arange(-4, 4, dtype=np.int8),
}


def awkward_table(rng):
    """A table, and the same information as small numbers with NaN."""
    columns, plain = [], []

    def add(name, values, *numbers):
        missing = rng.random(ROWS) < rng.choice([0, 0.1, 0.5])
        columns.append(pl.Series(name, values).scatter(np.flatnonzero(missing), None))
        plain.extend(
            np.where(missing, 0 if name == "kind" else np.nan, number) for number in numbers
        )

    for name, scale in SCALES.items():
        ranks = rng.permutation(ROWS) % 8
        add(name, scale[ranks], ranks)
    add("flag", flags := rng.random(ROWS) < 0.5, flags)
    kinds = rng.integers(4, size=ROWS)
    add("kind", np.array(['a"', "b", "c", "d"])[kinds], *(kinds == i for i in range(4)))
    labels = rng.integers(3, size=ROWS)
    table = pl.DataFrame(columns).with_columns(episode=np.arange(ROWS) // 6, y=labels)
    return table, np.column_stack(plain), labels


@pytest.mark.parametrize("seed", range(12))
def test_each_condition_selects_exactly_its_leaf(seed):
    table, plain, labels = awkward_table(np.random.default_rng(seed))
    balanced = seed % 2 == 1
    session = smtl.Session(runs=table, again=table)
    named = ", ".join(f'"{name}"' for name in [*SCALES, "flag", "kind"])
    leaves = session.run(
        f"""predict y on runs from features({named})
            with test = again, depth = 7, min_gain = 0, balanced = {balanced}"""
    )
    reference = DecisionTreeClassifier(
        max_depth=7, random_state=0, class_weight="balanced" if balanced else None
    ).fit(plain, labels)
    leaf_of, guesses = reference.apply(plain), reference.predict(plain)
    assert len(leaves) == reference.get_n_leaves() > 15
    for condition, label, support in leaves["condition", "label", "support"].rows():
        selected = np.concatenate(smtl.evaluate(condition, session.sets["runs"].traces))
        first = selected.argmax()
        assert np.array_equal(selected, leaf_of == leaf_of[first]), condition
        assert (label, support) == (guesses[first], selected.sum())


@pytest.mark.parametrize("width", [32, 64])
@settings(max_examples=150)
@given(data=st.data())
def test_a_threshold_parts_any_two_floats(width, data):
    pair = [data.draw(st.floats(allow_nan=False, width=width)) for _ in range(2)]
    low, high = values = np.sort(np.array(pair, f"float{width}"))
    assume(low < high)
    traces = smtl.Traces.from_arrays([values], ["x"])
    assert smtl.evaluate(f"x <= {threshold(low, high)}", traces)[0].tolist() == [True, False]


@pytest.mark.parametrize(
    ("low", "high", "text"),
    [
        (0.2991, 0.3004, "0.3"),
        (-0.02, 0.7, "0"),
        (5.0, 6.0, "5"),
        (141.0, 263.5, "200"),
        (3, 4, "3"),
    ],
)
def test_thresholds_are_short(low, high, text):
    assert str(threshold(*np.array([low, high]))) == text


@pytest.mark.filterwarnings("ignore:y_pred contains classes")
def test_scores():
    rng = np.random.default_rng(0)
    actual = rng.choice([0, 1, 3], 500, p=[0.2, 0.7, 0.1])
    guessed = np.where(rng.random(500) < 0.6, actual, rng.integers(4, size=500))
    scores, always = score(actual, guessed, np.arange(500), 4), np.ones(500)
    assert np.array_equal(scores.confusion, metrics.confusion_matrix(actual, guessed))
    assert [
        scores.accuracy,
        scores.balanced_accuracy,
        scores.baseline_accuracy,
        scores.baseline_balanced_accuracy,
    ] == pytest.approx(
        [
            measure(actual, guess)
            for guess in (guessed, always)
            for measure in (metrics.accuracy_score, metrics.balanced_accuracy_score)
        ]
    )
    assert scores.beats_baseline
    assert not score(actual, guessed, np.arange(500) // 250, 4).beats_baseline  # two traces
