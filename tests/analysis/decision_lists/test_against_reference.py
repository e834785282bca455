"""The search's own counts and truths, against plain NumPy and against the engine."""

from math import lgamma

import numpy as np
import polars as pl
import pytest

import smtl
from smtl.analysis.search.decision_lists import predicates as p
from smtl.analysis.search.decision_lists import vocabulary
from smtl.analysis.search.decision_lists.coding import ListCode, first_fitting, size_of_list
from smtl.analysis.search.decision_lists.moves import Moves
from smtl.analysis.search.decision_lists.pool import CandidatePool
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
    for reading in (*inputs.readings, p.STEP_NUMBER):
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


def random_list(seed):
    """With no missing values, so that each complement is a negation."""
    sample, inputs, rng = random_sample(2 * seed)
    pool = CandidatePool(sample, vocabulary.present_tests(sample, inputs))
    code = ListCode(sample, rng.integers(-1, 2 + seed, len(sample)), len(pool))
    numbers = np.arange(2, 2 * len(pool) + 2)
    rules = tuple(tuple(map(pool.test, rng.choice(numbers, 2))) for _ in range(seed % 4))
    return code, pool, numbers, rules, rng


@pytest.mark.parametrize("seed", range(6))
def test_a_lists_code_length_is_that_of_its_plain_counts(seed):
    code, _, _, rules, _ = random_list(seed)
    masks = [code.sample.where(test.predicate for test in rule) for rule in rules]
    assert code.data_length(rules) == pytest.approx(code_length(masks, code.classes, code.kinds))


@pytest.mark.parametrize("seed", range(6))
def test_the_pool_counts_each_test_in_each_cell(seed):
    code, pool, numbers, _, rng = random_list(seed)
    within = pool.test(rng.choice(numbers))
    counts = pool.counts(code.class_bits, within.bits)
    for number in rng.choice(numbers, 10):
        steps = code.sample.where([within.predicate, pool.test(number).predicate])
        classes = code.classes[steps & (code.classes >= 0)]
        assert (counts[:, number] == np.bincount(classes, minlength=code.kinds)).all()


@pytest.mark.parametrize("shunned", [None, 0])
@pytest.mark.parametrize("seed", range(6))
def test_the_kernel_gives_each_insertion_its_cost_in_its_best_place(seed, shunned):
    plain, pool, numbers, rules, rng = random_list(seed)
    first, overall = rng.choice(numbers), plain.counts(())[0]
    for code in (plain, plain.minding_mistakes(rules)):
        costs, places = Moves(code, pool, rules, (len(rules) + 1, 2), shunned).completions([first])
        price = code.price(code.data_length(rules))
        for number in rng.choice(numbers, 25):
            expected, rule = {}, (pool.test(first), pool.test(number))
            for place in range(len(rules) + 1):
                longer = (*rules[:place], rule, *rules[place:])
                own = code.counts(longer)[place]
                if own.any() and (
                    shunned is None or own[0] / own.sum() < overall[0] / overall.sum()
                ):
                    expected[place] = code.data_length(longer) - code.data_length(rules)
                    expected[place] += price * (size_of_list(longer) - size_of_list(rules))
            best = min(expected.values(), default=np.inf)
            assert costs[number] == pytest.approx(best, abs=0.05 * price)  # a negation's own price
            assert not expected or expected[places[number]] == pytest.approx(best)


def anneals_to_a_planted_list(seed):
    code, pool, numbers, _, rng = random_list(seed)
    common = [t for t in map(pool.test, numbers) if 0.25 < code.sample.unpack(t.bits).mean() < 0.6]
    planted, start = (tuple((test,) for test in rng.choice(common, 2)) for _ in range(2))
    code = ListCode(code.sample, first_fitting(code.sample, planted), len(pool))
    found = Moves(code, pool, start, (3, 3)).annealed(np.linspace(30, 0, 40), rng)
    return code.length(found) < code.length(planted) + 1 < code.length(start)


def test_one_run_of_annealing_mostly_finds_a_planted_list_from_a_random_one():
    assert sum(map(anneals_to_a_planted_list, range(40))) >= 28  # it does 85% of the time
