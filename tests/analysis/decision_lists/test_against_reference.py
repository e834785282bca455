"""The search's own counts and truths, against plain NumPy and against the engine."""

from math import lgamma

import numpy as np
import polars as pl
import pytest

import smtl
from smtl.analysis.search.decision_lists import predicates as p
from smtl.analysis.search.decision_lists import vocabulary
from smtl.analysis.search.decision_lists.beam import CandidatePool
from smtl.analysis.search.decision_lists.coding import ListCode, MistakeCode
from smtl.analysis.search.decision_lists.sample import StepSample
from smtl.analysis.thresholds import Threshold
from smtl.syntax import nodes as n


def random_sample(seed):
    rng = np.random.default_rng(seed)
    lengths = rng.integers(1, 40, 12)
    size = lengths.sum()
    gaps = [rng.random(size) < 0.15 * (seed % 2) for _ in range(3)]
    frame = pl.DataFrame(
        {
            "trace": np.repeat(np.arange(12), lengths),
            "x": pl.Series(rng.normal(size=size)).scatter(np.flatnonzero(gaps[0]), None),
            "y": (rng.integers(-10, 10, size) / 10).astype(np.float32),
            "k": rng.integers(-2, 28, size),
            "m": rng.integers(0, 5, size),
            "flag": pl.Series(rng.random(size) < 0.2).scatter(np.flatnonzero(gaps[1]), None),
            "tag": pl.Series(rng.choice(list("abcd"), size)).scatter(np.flatnonzero(gaps[2]), None),
        }
    )
    sample = StepSample(smtl.load(frame), rng.permutation(size)[: size * 3 // 4])
    inputs = vocabulary.inputs_of(sample, [n.Name(name) for name in frame.columns[1:]])
    return sample, inputs, rng


def fitted_shapes(sample, inputs, rng):
    """Tests that only refitting makes."""
    for reading in (*inputs.readings, vocabulary.STEP_NUMBER):
        for count in (1, 2, 3, 5):
            values = np.sort(rng.choice(np.arange(-2, 28), count, replace=False))
            values = values if reading.is_whole else values / 10 - 1
            cuts = tuple(Threshold(round(float(v), 1), bool(rng.integers(2))) for v in values)
            if len({v.value + v.is_below for v in cuts}) == count:
                yield p.Intervals(reading, cuts, bool(rng.integers(2)))
    terms = tuple(rng.choice(vocabulary.terms_of(sample, inputs), 3, replace=False))
    yield p.Intervals(p.WeightedSum(terms, (1, -0.37, 0.05)), (Threshold(0.213),))
    yield p.Intervals(inputs.readings[0], (Threshold(-0.5, False), Threshold(0.5)))
    yield p.Among(n.Name("tag"), ("a", "c"))


@pytest.mark.parametrize("seed", range(6))
def test_a_test_holds_where_its_printed_formula_does(seed):
    sample, inputs, rng = random_sample(seed)
    pool = [*vocabulary.present_tests(sample, inputs), *vocabulary.past_tests(sample, inputs)]
    chosen = [*(pool[i] for i in rng.choice(len(pool), 40)), *fitted_shapes(sample, inputs, rng)]
    for test in (*chosen, *map(p.negated, chosen)):
        text = str(p.formula_of(test))
        expected = np.concatenate(smtl.evaluate(text, sample.traces))[sample.rows]
        assert (sample.truth(test)[0] == expected).all(), text


def code_length(masks, classes, kinds):
    prior, total, left = min(0.5, 2 / kinds), 0, classes >= 0
    for mask in (*masks, left):
        counts, left = np.bincount(classes[left & mask], minlength=kinds), left & ~mask
        total += lgamma(counts.sum() + prior * kinds) - lgamma(prior * kinds)
        total -= sum(lgamma(count + prior) - lgamma(prior) for count in counts)
    return total


@pytest.mark.parametrize("seed", range(6))
def test_the_kernels_give_the_code_length_of_each_insertion(seed):
    sample, inputs, rng = random_sample(2 * seed)
    pool = CandidatePool(sample, vocabulary.present_tests(sample, inputs))
    classes, tests = (
        rng.integers(-1, 2 + seed, len(sample)),
        list(map(sample.test, pool.predicates)),
    )
    plain = ListCode(sample, classes, len(tests))
    rules = tuple(tuple(rng.choice(tests, 2)) for _ in range(seed % 4))
    masks = [sample.where(test.predicate for test in rule) for rule in rules]
    assert plain.data_length(rules) == pytest.approx(code_length(masks, classes, plain.kinds))

    regions, prefix = plain.regions(rules)[0], (rng.choice(tests),)
    cells = (regions[:, None] & plain.class_bits).reshape(-1, regions.shape[1])
    taken = pool.counts(cells, plain.bits(prefix)).reshape(len(regions), plain.kinds, -1)
    for code in (plain, MistakeCode(plain, rules)):
        changes = code.insertion_changes(taken, code.counts(rules))
        for index in rng.choice(len(tests), 10):
            for place in range(len(regions)):
                longer = (*rules[:place], (*prefix, tests[index]), *rules[place:])
                expected = code.data_length(longer) - code.data_length(rules)
                assert changes[place, index] == pytest.approx(expected, abs=1e-6)
