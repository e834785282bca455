import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import smtl
from smtl.analysis.clustering.embeddings import Counts, DecayedPairs, embed, slabs
from tests.support import traces_of


def atoms(names):
    return tuple(map(smtl.parse, names))


def cells(traces, names):
    """The sequence graph transform of "is true", as [trace, earlier, later]."""
    count = len(names)
    vectors = embed([DecayedPairs(atoms(names), per_pair=True)], traces)
    return vectors.reshape(-1, 2 * count, 2 * count).swapaxes(1, 2)[:, :count, :count]


def slow_pairs(columns, kappa, per_pair):
    symbols = [[t for t, sign in enumerate(c) if sign == value] for value in "10" for c in columns]
    for later in symbols:
        for earlier in symbols:
            terms = [math.exp(-kappa * (m - at)) for at in earlier for m in later if at < m]
            yield sum(terms) / (max(len(terms), 1) if per_pair else len(columns[0]))


def test_the_documented_values():
    (psi,) = cells(traces_of("u=110 v=011"), "uv")
    assert [psi[0, 1], psi[0, 0], psi[1, 0]] == pytest.approx([0.290365, 0.367879, 0], abs=1e-6)


def test_different_sequences_fill_different_cells_of_one_alphabet():
    found = cells(traces_of("a=10 b=01 e=00 f=00", "a=00 b=00 e=10 f=01"), "abef")
    expected = np.zeros((2, 4, 4))
    expected[0, 0, 1] = expected[1, 2, 3] = math.exp(-1)
    assert found == pytest.approx(expected)


def columns_of_length(length):
    column = st.text("01?", min_size=length, max_size=length)
    return st.tuples(column, column)


@settings(max_examples=40)
@given(
    st.lists(
        st.sampled_from([1, 2, 5, 32, 33, 64, 70]).flatmap(columns_of_length),
        min_size=1,
        max_size=4,
    ),
    st.sampled_from([0.01, 1, 30]),
    st.sampled_from([0.5, 0.99, 1]),
)
def test_embeddings_equal_their_definitions(written, kappa, gamma):
    traces, features = traces_of(*(f"a={a} b={b}" for a, b in written)), atoms("ab")
    embeddings = [
        Counts(features, gamma),
        DecayedPairs(features, kappa),
        DecayedPairs(features, kappa, True),
    ]
    expected = [
        [
            *(sum(gamma**t for t, sign in enumerate(c) if sign == "1") for c in columns),
            *slow_pairs(columns, kappa, per_pair=False),
            *slow_pairs(columns, kappa, per_pair=True),
        ]
        for columns in written
    ]
    np.testing.assert_allclose(embed(embeddings, traces), expected, rtol=1e-9, atol=1e-280)
    assert np.array_equal(np.hstack(list(slabs(embeddings, traces, 1))), embed(embeddings, traces))


def test_temporal_formulas_are_features_too():
    traces = traces_of("a=0100", "a=0001")
    assert embed([Counts(atoms(["F a"]), 1)], traces).tolist() == [[2], [4]]


def test_a_long_trace_among_short_ones():
    steps = 300_000
    traces = smtl.Traces.from_arrays([np.ones(n, bool) for n in (2, steps, 2)], ["a"])
    q = math.exp(-1)
    total = steps * q / (1 - q) - q / (1 - q) ** 2
    assert cells(traces, "a").ravel() == pytest.approx([q, total / math.comb(steps, 2), q])
