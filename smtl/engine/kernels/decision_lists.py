"""Counts for decision lists, on bit rows with a bit for each step of a sample.

`tests` is by word and then test, so the inner loop is over tests, and empty words cost nothing.
Test t has the number 2t, and its complement 2t + 1. The first test always holds.
"""

from math import inf
from typing import Any

from smtl.engine.kernels.compiling import kernel
from smtl.engine.kernels.vectors import count_set

ALWAYS, NEVER = 0, 1
SLOTS = 4  # for tests in a rule. Loops of a fixed length compile far sooner
SAME_RULE = -1  # in a move, for the rule of the move before


@kernel("void(i8[:, ::1], i8[:, ::1], i8[::1], i8[:, ::1])")
def count_tests(out: Any, cells: Any, within: Any, tests: Any) -> None:
    """Adds to `out[c, t]` the steps of cell c, among those `within`, at which test t holds."""
    for w in range(len(within)):
        for c in range(len(cells)):
            steps = cells[c, w] & within[w]
            if steps:
                for t in range(out.shape[1]):
                    out[c, t] += count_set(tests[w, t] & steps)


@kernel(
    "void(i8[:, ::1], i8[:, ::1], f8[::1], f8[::1], i8[:, ::1], i8[::1], f8[:, ::1], i8[:, ::1],"
    " f8[:, ::1], f8, i8, f8[::1], i8[:, ::1], i8[:, ::1], i8[:, :, ::1])"
)
def resample_tests(
    rules: Any,
    moves: Any,
    heats: Any,
    noise: Any,
    tests: Any,
    sums: Any,
    prices: Any,
    classes: Any,
    lengths: Any,
    mistake: float,
    shunned: int,
    costs: Any,
    notes: Any,
    totals: Any,
    taken: Any,
) -> None:
    """Gibbs sampling of a list: each move draws one test of a rule anew, and the rule's place.

    `rules` has the numbers of each rule's tests. A move is a rule, one of its slots, whether the
    rule may go, and an offset into `noise`, which is Gumbel noise to be scaled by the move's heat.
    `prices` has each number's own price, and that of its weighted sum, which is paid once for all
    that share an entry in `sums`; that of `NEVER` is the price of a rule. Some steps' classes cost
    `lengths[1, steps] - sum(lengths[0, steps of each class])`, and `mistake` for each that is not
    the commonest. The class `shunned`, unless -1, must be rarer in the rule than elsewhere.

    The last move leaves each number's cost in `costs`, and its best place in `notes[0]`. The rest
    of `notes`, and `totals` and `taken`, are work space.
    """
    last, kinds, count = len(rules) - 1, len(classes), taken.shape[2]
    place = 0
    for move in range(len(moves)):
        slot, heat, offset = moves[move, 1], heats[move], moves[move, 3]
        for r in range(place if moves[move, 0] == SAME_RULE else moves[move, 0], last):
            for j in range(SLOTS):
                rules[r, j], rules[r + 1, j] = rules[r + 1, j], rules[r, j]
        rules[last, slot] = ALWAYS
        rest = 0.0  # the price of the rule's other tests
        for r in range(last + 1):
            for j in range(SLOTS):
                if r == last:
                    number = rules[r, j] = ALWAYS if rules[r, j] == NEVER else rules[r, j]
                    rest += prices[0, number] + prices[1, number] * (notes[1, sums[number]] != move)
                notes[1, sums[rules[r, j]]] = move
        for i in range(totals.size):
            totals.flat[i] = 0
        for i in range(taken.size):
            taken.flat[i] = 0

        everyone = shunned_ones = 0
        for w in range(classes.shape[1]):
            within = -1
            for j in range(SLOTS):
                within &= tests[w, rules[last, j] >> 1] ^ -(rules[last, j] & 1)
            for k in range(kinds):
                left, r = classes[k, w], 0
                everyone += count_set(left)
                shunned_ones += count_set(left) * (k == shunned)
                while left:
                    steps = left
                    for j in range(SLOTS):
                        steps &= tests[w, rules[r, j] >> 1] ^ -(rules[r, j] & 1)
                    steps = left if r == last else steps
                    left ^= steps
                    totals[r, k] += count_set(steps)
                    steps &= within
                    if steps:
                        totals[r, kinds] = 1
                        for t in range(count):
                            taken[r, k, t] += count_set(tests[w, t] & steps)
                    r += 1

        best, least = NEVER, inf
        for number in range(2 * count):
            price = prices[0, NEVER] + rest + prices[0, number]
            price += prices[1, number] * (notes[1, sums[number]] != move)
            t, cost, others, own, size = number >> 1, inf, 0.0, 0.0, 0
            for k in range(kinds):
                totals[last + 1, k] = 0
            for r in range(last, -1, -1):
                if totals[r, kinds]:
                    before = after = most = most_before = most_after = 0
                    own = 0.0
                    for k in range(kinds):
                        total, moved = totals[r, k], taken[r, k, t]
                        moved = taken[r, k, 0] - moved if number & 1 else moved
                        held = totals[last + 1, k] = totals[last + 1, k] + moved
                        others += lengths[0, total] - lengths[0, total - moved]
                        own -= lengths[0, held]
                        before, after, size = before + total, after + total - moved, size + moved
                        most = held if held > most else most
                        most_before = total if total > most_before else most_before
                        most_after = total - moved if total - moved > most_after else most_after
                    others += lengths[1, after] - lengths[1, before]
                    others += mistake * (most_before - most_after)
                    own += lengths[1, size] - mistake * most
                here = price + others + own - heat * noise[offset + number + 7 * r]
                is_usual = (
                    shunned >= 0 and totals[last + 1, shunned] * everyone >= shunned_ones * size
                )
                if here < cost and size and not is_usual:
                    cost, notes[0, number] = here, r
            if number == NEVER:
                cost, notes[0, number] = (-heat * noise[offset] if moves[move, 2] else inf), last
            costs[number] = cost = inf if number == ALWAYS and not rest else cost
            if cost < least:
                best, least = number, cost

        place = notes[0, best]
        for j in range(SLOTS):
            rules[last, j] = best if j == slot or best == NEVER else rules[last, j]
        for r in range(last, place, -1):
            for j in range(SLOTS):
                rules[r, j], rules[r - 1, j] = rules[r - 1, j], rules[r, j]
