"""The search's own evaluation, against the engine's slow reference."""

import random

import numpy as np
import polars as pl
import pytest

import smtl
from smtl.analysis.search.enumeration import moves, terms
from smtl.analysis.search.enumeration.sample import PackedSides, leaves_for
from smtl.analysis.search.enumeration.workspace import Arena, RoundMemory
from smtl.engine import reference
from smtl.engine import term_codes as codes
from smtl.engine.kernels import enumeration as kernels
from tests.analysis.enumeration.problems import nodes_of

LEAVES = leaves_for([smtl.parse(text) for text in ("a", "b", "x > 1")])
SHAPES = {"short": [*range(1, 12)] * 3, "long": [700, 530, 3]}


def random_traces(rng, lengths, missing):
    steps = sum(lengths)

    def column(values):
        return pl.Series(values).scatter(np.flatnonzero(rng.random(steps) < missing), None)

    columns = {
        "a": rng.random(steps) < 0.7,
        "b": rng.random(steps) < 0.2,
        "x": rng.integers(4, size=steps),
    }
    trace = np.repeat(np.arange(len(lengths)), lengths)
    return smtl.load(pl.DataFrame({"trace": trace, **{k: column(v) for k, v in columns.items()}}))


def workspace(shape, missing):
    rng = np.random.default_rng(0)
    sample = PackedSides(*(random_traces(rng, SHAPES[shape], missing) for _ in "ab"), LEAVES)
    return RoundMemory(
        sample, Arena(sample), moves.ladder_for(sample.longest), 5000, 8, lambda: None
    )


def random_term(rng, depth):
    if depth == 0 or rng.random() < 0.15:
        return terms.leaf(rng.randrange(len(LEAVES)))
    op = rng.randrange(codes.NOT, codes.GIVEN + 1)
    low = rng.choice([0, 0, 1, 3]) * (codes.SOME <= op <= codes.RATED)
    high = (
        low + rng.randrange(7)
        if codes.SOME <= op <= codes.RATED and rng.random() < 0.6
        else codes.NO_END
    )
    percent = rng.choice([10, 28, 50, 75, 90]) * (
        op in (codes.RATED, codes.RATED_UNTIL, codes.GIVEN)
    )
    operands = [random_term(rng, depth - 1) for _ in range(1 + (op >= codes.AND))]
    return terms.apply(op, *operands, bounds=codes.window(low, high, percent))


def by_reference(formula, traces):
    return [
        reference.evaluate(formula, t.to_dicts()) for t in traces.to_frame().partition_by("trace")
    ]


def steps_of(term, sample, evaluate):
    formula = terms.formula_of(term, LEAVES)
    return np.concatenate([steps for side in sample.sides for steps in evaluate(formula, side)])


@pytest.mark.parametrize("missing", [0, 0.15])
@pytest.mark.parametrize("shape", SHAPES)
def test_every_step_of_random_formulas(shape, missing):
    work, rng = workspace(shape, missing), random.Random(1)
    assert work.sample.layout.segments[:, 2].any() == (shape == "long")
    evaluate = by_reference if shape == "short" else smtl.evaluate
    for _ in range(150):
        term = random_term(rng, 3)
        if term.size <= moves.LARGEST:
            work.offer(term)
            row = work.arena.table[work.new_draft().add(term)]
            expected = steps_of(term, work.sample, evaluate)
            assert np.array_equal(work.sample.layout.unpack(row), expected), term


@pytest.mark.parametrize("missing", [0, 0.15])
def test_listed_edited_and_joined_formulas_have_the_counts_recorded(missing):
    work, rng = workspace("short", missing), random.Random(2)
    start, levels = work.banked, [(0, 0)]
    batches = [(kernels.BANKED, codes.SAME, moves.DRAFT_SLOTS, start, *moves.NONE, *moves.PLAIN)]
    for size in (1, 2, 3):
        work.run(batches, moves.LARGEST)
        levels.append((levels[-1][1] or start, work.banked))
        batches = list(moves.of_size(size + 1, levels, work.ladder, kernels.BANKED))
    for entry in range(6):
        draft = work.new_draft()
        term = random_term(rng, 2)
        work.run(moves.edits(draft, term, levels[1], levels[2], work.ladder), moves.LARGEST, draft)
        work.join(entry, moves.LARGEST)
    entries = work.entries[: work.counters[kernels.ENTRIES]]
    places = entries[:, kernels.PLACE]
    for kind in (places == kernels.BANKED, places == kernels.JOINED, places >= 0):
        for entry in rng.sample(np.flatnonzero(kind).tolist(), 30):
            term = work.entry_term(entry)
            formula = terms.formula_of(term, LEAVES)
            counts = [smtl.check(formula, side).sum() for side in work.sample.sides]
            recorded = entries[entry, [kernels.HITS, kernels.BASE_HITS, kernels.SIZE]]
            assert [*counts, term.size] == recorded.tolist(), formula
            assert term.size == nodes_of(str(formula))


def test_tidying_keeps_every_step_and_never_grows():
    sample, rng = workspace("short", 0.15).sample, random.Random(3)
    shrunk = 0
    for _ in range(200):
        term = terms.apply(codes.NOT, random_term(rng, 3))
        tidy = sample.tidied(term)
        assert tidy.size <= term.size
        shrunk += tidy.size < term.size
        assert np.array_equal(*(steps_of(t, sample, smtl.evaluate) for t in (term, tidy))), term
    assert shrunk > 20
