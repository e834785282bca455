"""Counts for decision lists, on bit rows with a bit for each step of a sample.

`tests` is by word and then test, so the inner loop is over tests, and empty words cost nothing.
Test t has the number 2t, and its complement 2t + 1. The first test always holds.
"""

from typing import Any, NamedTuple

from smtl.engine.kernels.compiling import kernel, routine
from smtl.engine.kernels.vectors import (
    BYTES,
    WORDS,
    add_counts,
    count_set,
    each_greater,
    greater,
    is_below,
    load,
    look_up,
    set_word,
    spread,
    store,
    word,
)

ALWAYS, NEVER = 0, 1
SLOTS = 4  # for tests in a rule
SAME_RULE = -1  # in a move, for the rule of the move before
BLOCK = 4 * WORDS  # tests that are counted at once
# Costs are whole numbers, of which a heat and the noise each give half the bits below the point.
ROOT_OF_NAT = 1 << 12
NAT, BARRED = ROOT_OF_NAT**2, 1 << 58


class Problem(NamedTuple):
    """What a list is drawn from and measured against: sizes, and addresses.

    Some steps' classes cost `lengths[steps] - sum(savings[steps of each class])`, and `mistake`
    for each that is not the commonest.
    """

    words: int
    kinds: int
    test_count: int
    width: int  # of a line of `tests`, which is whole blocks
    tests: int
    classes: int  # a bit row for each
    spans: int  # for each class, its first word and one past its last
    savings: int
    lengths: int
    mistake: int
    shunned: int  # unless -1, a class that must be rarer in a rule than elsewhere
    shunned_steps: int
    steps: int
    prices: int  # by number; that of `NEVER` is the price of a rule
    sum_prices: int  # by number, of its weighted sum, which a list pays for once
    sums: int  # by number, which that is
    noise: int  # of Gumbel's law, for a move's heat to scale


class Work(NamedTuple):
    """The addresses of memory for the kernel. A line has a word for each test."""

    fits: int  # a bit row for each rule, then one for the steps that are left
    listed: int  # two words for each of a bit row
    totals: int  # by place and class, the steps that it takes without the moving rule
    taken: int  # by place and class, a line: those of them that fit that rule with each test
    held: int  # two vectors for each class
    used: int  # by weighted sum, the last move at which the list had it
    costs: int  # a line for the tests, and one for their complements
    places: int  # the same
    order: int  # the rule in each place


@kernel("void(i8[:, ::1], i8[:, ::1], i8[::1], i8[:, ::1])")
def count_tests(out: Any, cells: Any, within: Any, tests: Any) -> None:
    """Adds to `out[c, t]` the steps of cell c, among those `within`, at which test t holds."""
    for w in range(len(within)):
        for c in range(len(cells)):
            steps = cells[c, w] & within[w]
            if steps:
                for t in range(out.shape[1]):
                    out[c, t] += count_set(tests[w, t] & steps)


@kernel("void(i8[:, ::1], i8[:, ::1], UniTuple(i8, 17), UniTuple(i8, 9))")
def resample_tests(rules: Any, moves: Any, given: Any, memory: Any) -> None:
    """Gibbs sampling of a list: each move draws one test of a rule anew, and the rule's place.

    `rules` has the numbers of each rule's tests. A move is a place, one of its rule's slots,
    whether the rule may go, an offset into the noise, and a heat. The last leaves each number's
    cost in `costs`, and its best place in `places`.
    """
    problem, work = Problem(*given), Work(*memory)
    words, kinds, count, width = problem.words, problem.kinds, problem.test_count, problem.width
    last, slots = len(rules) - 1, rules.shape[1]
    order, tests, prices = work.order, problem.tests, problem.prices
    place, left, stale = 0, work.fits + 8 * words * len(rules), -1
    for move in range(len(moves)):
        slot, noise, heat = moves[move, 1], problem.noise + 8 * moves[move, 3], moves[move, 4]
        place = place if moves[move, 0] == SAME_RULE else moves[move, 0]
        moving = word(order, place)
        for r in range(place, last):
            set_word(order, r, word(order, r + 1))
        set_word(order, last, moving)
        place = last

        rest = 0  # the price of the rule's other tests
        for r in range(last + 1):
            rule = word(order, r)
            for j in range(slots):
                number = rules[rule, j]
                if r == last:
                    number = rules[rule, j] = ALWAYS if j == slot or number == NEVER else number
                    is_new = word(work.used, word(problem.sums, number)) != move
                    rest += word(prices, number) + word(problem.sum_prices, number) * is_new
                set_word(work.used, word(problem.sums, number), move)
                if (move == 0 or rule == stale or r == last) and (number != ALWAYS or j == 0):
                    fits = work.fits + 8 * words * rule
                    for w in range(words):
                        holds = word(tests, w * width + (number >> 1)) ^ -(number & 1)
                        set_word(fits, w, holds & (word(fits, w) | -(j == 0)))

        within, stale = work.fits + 8 * words * moving, moving
        for k in range(kinds):
            first, end = word(problem.spans, 2 * k), word(problem.spans, 2 * k + 1)
            for r in range(last + 1):
                fits, cell = work.fits + 8 * words * word(order, r), r * kinds + k
                source, total, found = left if r else problem.classes + 8 * words * k, 0, 0
                for w in range(first, end):
                    steps = word(source, w) & (word(fits, w) | -(r == last))
                    set_word(left, w, word(source, w) ^ steps)
                    total += count_set(steps)
                    steps &= word(within, w)
                    set_word(work.listed, found, tests + 8 * width * w)
                    set_word(work.listed, found + 1, steps)
                    found += 2 * (steps != 0)
                set_word(work.totals, cell, total)
                _count(work.taken + 8 * width * cell, work.listed, found, count if found else 1)

        _score(problem, work, last, noise, heat)
        best, least = NEVER, -heat * word(noise, width) if moves[move, 2] else BARRED // 2
        for number in range(2 * count):
            at = (number & 1) * width + (number >> 1)
            is_new = word(work.used, word(problem.sums, number)) != move
            cost = word(work.costs, at) + word(prices, NEVER) + rest + word(prices, number)
            cost += word(problem.sum_prices, number) * is_new
            cost = BARRED if number == NEVER or (number == ALWAYS and not rest) else cost
            set_word(work.costs, at, cost)
            if cost < least:
                best, least, place = number, cost, word(work.places, at)

        for j in range(slots):
            rules[moving, j] = best if j == slot or best == NEVER else rules[moving, j]
        for r in range(last, place, -1):
            set_word(order, r, word(order, r - 1))
        set_word(order, place, moving)


@routine
def _count(out: int, listed: int, found: int, count: int) -> None:
    """For each test, the listed steps at which it holds. They are pairs of a line and a word."""
    for v in range(0, (count + WORDS - 1) >> 3, 4):
        a = b = c = d = spread(0)
        for i in range(0, found, 2):
            line, steps = word(listed, i), spread(word(listed, i + 1))
            a, b = add_counts(a, load(line, v) & steps), add_counts(b, load(line, v + 1) & steps)
            c = add_counts(c, load(line, v + 2) & steps)
            d = add_counts(d, load(line, v + 3) & steps)
        store(out, v, a)
        store(out, v + 1, b)
        store(out, v + 2, c)
        store(out, v + 3, d)


@routine
def _score(problem: Problem, work: Work, last: int, noise: int, heat: int) -> None:
    """For each number, the least change in the steps' cost, less noise, and the place that has it.

    As the moving rule rises through the list, it takes steps from each rule that it passes.
    """
    kinds, width, savings, lengths = problem.kinds, problem.width, problem.savings, problem.lengths
    held, zero = work.held, spread(0)
    for part in range(2 * ((problem.test_count + WORDS - 1) >> 3)):
        v, is_negated = part >> 1, part & 1
        at = is_negated * width * 8 + v * BYTES
        cost, place = spread(BARRED), zero
        change = own = size = most = zero
        for i in range(2 * kinds):
            store(held, i, zero)
        for r in range(last, -1, -1):
            before = most_before = is_touched = 0
            after = most_after = zero
            for k in range(kinds):
                total = word(work.totals, r * kinds + k)
                line = work.taken + 8 * width * (r * kinds + k)
                stay = spread(total)
                if word(line, 0):
                    moved = spread(word(line, 0)) - load(line, v) if is_negated else load(line, v)
                    now, is_touched = load(held, k) + moved, 1
                    stay, size, most = stay - moved, size + moved, each_greater(most, now)
                    saved = look_up(savings, now)
                    change += spread(word(savings, total)) - look_up(savings, stay)
                    change += load(held, kinds + k) - saved
                    store(held, k, now)
                    store(held, kinds + k, saved)
                before, most_before = before + total, greater(total, most_before)
                after, most_after = after + stay, each_greater(most_after, stay)
            if is_touched:
                change += look_up(lengths, after) - spread(word(lengths, before))
                change += spread(problem.mistake) * (spread(most_before) - most_after)
                own = look_up(lengths, size) - spread(problem.mistake) * most
            here = change + own - spread(heat) * load(noise + at + 16 * width * r, 0)
            is_best = is_below(here, cost) & is_below(zero, size)
            if problem.shunned >= 0:
                share = load(held, problem.shunned) * spread(problem.steps)
                is_best &= is_below(share, spread(problem.shunned_steps) * size)
            cost ^= (cost ^ here) & is_best
            place ^= (place ^ spread(r)) & is_best
        store(work.costs + at, 0, cost)
        store(work.places + at, 0, place)
