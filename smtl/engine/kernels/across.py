"""Temporal operators on rows in which vector t holds step t of 512 traces.

A number for each trace is bit-sliced: plane i is a vector of everyone's bit i. A window is the
steps `low` to `low + width` ahead. A rate is the fraction k/m. `work` is spare memory.
"""

from smtl.engine.kernels.compiling import routine
from smtl.engine.kernels.vectors import (
    BYTES,
    Vector,
    any_set,
    bit_length,
    greater,
    lesser,
    load,
    set_word,
    spread,
    store,
    word,
)

PLANES = 64  # no number has more


@routine
def clear(out: int, start: int, end: int) -> None:
    """Makes `out` false from `start` up to `end`."""
    for t in range(greater(start, 0), end):
        store(out, t, spread(0))


@routine
def reverse(out: int, x: int, length: int) -> None:
    """`x` from its last step to its first, which turns a past operator into a future one."""
    for t in range(length):
        store(out, t, load(x, length - 1 - t))


@routine
def extent(x: int, length: int) -> int:
    """The steps up to the last at which any trace has x."""
    while length and not any_set(load(x, length - 1)):
        length -= 1
    return length


@routine
def some(out: int, x: int, length: int, low: int, width: int) -> None:
    """In chunks as long as the window, a window is the end of one and the start of the next."""
    count = length - low if width >= 0 else 0
    clear(out, count, length)
    x += lesser(low, length) * BYTES
    if width == 0:
        for t in range(count):
            store(out, t, load(x, t))
        return
    start = 0
    while start < count:
        end = lesser(start + width + 1, count)
        seen = spread(0)
        for t in range(end - 1, start - 1, -1):
            seen |= load(x, t)
            store(out, t, seen)
        if end < count:
            seen = spread(0)
            for t in range(start + 1, end):
                seen |= load(x, lesser(t + width, count - 1))
                store(out, t, load(out, t) | seen)
        start = end


@routine
def until(out: int, hold: int, goal: int, length: int) -> None:
    """`hold U goal` with no bounds, in one pass from the end."""
    holds = spread(0)
    for t in range(length - 1, -1, -1):
        holds = load(goal, t) | (load(hold, t) & holds)
        store(out, t, holds)


@routine
def _set_number(number: int, planes: int, value: int) -> None:
    for i in range(planes):
        store(number, i, spread(-((value >> i) & 1)))


@routine
def _set_weights(weights: int, planes: int, first: int, second: int) -> None:
    """Two constants in two's complement, each bit as a whole word."""
    for i in range(planes):
        set_word(weights, 2 * i, -((first >> i) & 1))
        set_word(weights, 2 * i + 1, -((second >> i) & 1))


@routine
def _add_weight(
    out: int, number: int, planes: int, kept: Vector, weights: int, first: Vector, second: Vector
) -> Vector:
    """Adds one weight to the traces `first` and the other to `second`. Returns the top plane.

    Traces outside `kept` start from 0.
    """
    carry = total = spread(0)
    for i in range(planes):
        a = load(number, i) & kept
        b = (first & spread(word(weights, 2 * i))) | (second & spread(word(weights, 2 * i + 1)))
        total, carry = add_bits(a, b, carry)
        store(out, i, total)
    return total


@routine
def at_least(out: int, x: int, length: int, low: int, width: int, need: int, work: int) -> None:
    """A sliding count, started so that its top plane is set from `need` upwards."""
    count = length - low
    most = lesser(width + 1, count)
    if need > most:
        clear(out, 0, length)
        return
    clear(out, count, length)
    x += low * BYTES
    top = bit_length(greater(need - 1, most - need))
    _set_number(work, top, (1 << top) - need)
    enough = spread(0)
    for t in range(count - 1, -1, -1):
        leaving = load(x, t + most) if t + most < count else spread(0)
        flips = load(x, t) ^ leaving
        for i in range(top):
            plane = load(work, i)
            store(work, i, plane ^ flips)
            flips &= plane ^ leaving
        enough ^= flips
        store(out, t, enough)


@routine
def share(
    out: int, hits: int, trials: int, length: int, low: int, width: int, k: int, m: int, work: int
) -> None:
    """Whether m·hits − k·trials, summed over the window, is not negative."""
    count = length - low
    clear(out, count, length)
    most = lesser(width + 1, count)
    if most <= 0:
        return
    planes = bit_length(m * (most + 1)) + 1
    entering, leaving, everyone = work + PLANES * BYTES, work + 2 * PLANES * BYTES, spread(-1)
    _set_number(work, planes, 0)
    _set_weights(entering, planes, m - k, -k)
    _set_weights(leaving, planes, k - m, k)
    for t in range(length - 1, low - 1, -1):
        if t + most < length:
            hit = load(hits, t + most)
            _add_weight(work, work, planes, everyone, leaving, hit, load(trials, t + most) & ~hit)
        hit = load(hits, t)
        negative = _add_weight(work, work, planes, everyone, entering, hit, load(trials, t) & ~hit)
        store(out, t - low, ~negative)


@routine
def endless_until(
    out: int, hold: int, goal: int, length: int, low: int, k: int, m: int, work: int
) -> None:
    """A rated until with no end: keeps the best surplus, m·held − k·steps, up to any later goal."""
    planes = bit_length(greater(k, m - k) * length) + 1
    weights = work + PLANES * BYTES
    _set_weights(weights, planes, m - k, -k)
    at_once = spread(low - 1)
    goal_ahead = kept = reached = spread(0)
    for t in range(length - 1, -1, -1):
        held, here = load(hold, t), load(goal, t)
        if k == m:
            reached = held & (reached | goal_ahead)
            goal_ahead = here
        else:
            reached = goal_ahead & ~_add_weight(work, work, planes, kept, weights, held, ~held)
            kept = reached | ~here  # a goal here is worth 0, which beats any deficit
            goal_ahead |= here
        store(out, t, reached | (here & at_once))


@routine
def nearest_until(
    out: int, hold: int, goal: int, length: int, width: int, k: int, m: int, work: int
) -> None:
    """Whether a rated until whose window starts at 1 holds, here or at any later step.

    Only the deficit up to the nearest goal is kept, less one. A trace that takes it below 0 is
    settled, and one that overflows it could never make it up. Each pass takes two steps.
    """
    weights, mixed = work + PLANES * BYTES, bit_length(greater(k - 1, m - k))
    planes, in_time = bit_length(lesser(k, m - k) * lesser(length, width + 1) + m), hold
    if width < length - 2:
        some(out, goal, length, 1, width)
        in_time = out
    _set_weights(weights, mixed, (k - m - 1) ^ (k - 1), k - 1)
    _set_number(work, planes, 0)
    alive = settled = spread(0)
    store(out, length - 1, settled)
    for t in range(length - 2, -1, -2):
        before = greater(t - 1, 0)
        held, held_before = load(hold, t), load(hold, before)
        fresh, fresh_before, fresh_next = load(goal, t + 1), load(goal, t), load(goal, before)
        carry, carry_before = ~fresh, ~fresh_before
        for i in range(mixed):
            change, miss = spread(word(weights, 2 * i)), spread(word(weights, 2 * i + 1))
            plane, carry = add_bits(load(work, i), miss ^ (held & change), carry)
            plane, carry_before = add_bits(
                plane & ~fresh_before, miss ^ (held_before & change), carry_before
            )
            store(work, i, plane & ~fresh_next)
        # Above the weights' own bits the number only goes up or down by one.
        flips, flips_before = carry ^ held, carry_before ^ held_before
        for i in range(mixed, planes):
            plane = load(work, i)
            between = (plane ^ flips) & ~fresh_before
            store(work, i, (between ^ flips_before) & ~fresh_next)
            flips &= plane ^ held
            flips_before &= between ^ held_before
        alive |= fresh
        settled |= alive & flips & held & load(in_time, t)
        alive = (alive & ~flips) | fresh_before
        settled_before = settled | (alive & flips_before & held_before & load(in_time, before))
        store(out, before, settled_before)
        store(out, t, settled)
        alive, settled = alive & ~flips_before, settled_before


@routine
def windowed_until(
    out: int, hold: int, goal: int, length: int, low: int, width: int, k: int, m: int, work: int
) -> None:
    """With S the running surplus: is the largest S at a goal in the window at least S here?

    The sliding maximum is found by chunks, as in `some`. S is kept above 0, which means no goal.
    """
    count = length - low if width >= 0 else 0
    clear(out, count, length)
    planes = bit_length(m * length + 1)
    best, weights, sums, size = (
        work,
        work + PLANES * BYTES,
        work + 2 * PLANES * BYTES,
        planes * BYTES,
    )
    _set_weights(weights, planes, m - k, -k)
    _set_number(sums, planes, k * length + 1)
    for t in range(length - 1):
        held = load(hold, t)
        _add_weight(
            sums + (t + 1) * size, sums + t * size, planes, spread(-1), weights, held, ~held
        )
    start = 0
    while start < count:
        end = lesser(start + width + 1, count)
        _set_number(best, planes, 0)
        for t in range(end - 1, start - 1, -1):
            u = t + low
            store(out, t, _rises_to(best, planes, sums + u * size, load(goal, u), sums + t * size))
        if end < count:
            _set_number(best, planes, 0)
            for t in range(start + 1, end):
                u = lesser(t + low + width, length - 1)
                met = _rises_to(best, planes, sums + u * size, load(goal, u), sums + t * size)
                store(out, t, load(out, t) | met)
        start = end


@routine
def _rises_to(best: int, planes: int, offered: int, where: Vector, wanted: int) -> Vector:
    """Raises `best` to `offered` in the traces `where`; says where it is then `wanted` or more."""
    rises = spread(0)
    for i in range(planes):
        a, b = load(offered, i), ~load(best, i)
        rises = (a & b) | (rises & (a | b))
    rises &= where
    enough = spread(-1)
    for i in range(planes):
        a, b = (load(offered, i) & rises) | (load(best, i) & ~rises), ~load(wanted, i)
        store(best, i, a)
        enough = (a & b) | (enough & (a | b))
    return enough


@routine
def add_bits(a: Vector, b: Vector, c: Vector) -> tuple[Vector, Vector]:
    """The sum and the carry."""
    return a ^ b ^ c, (a & b) | (c & (a ^ b))


@routine
def carry_into(number: int, first: int, planes: int, carry: Vector) -> None:
    """Adds `carry` to a bit-sliced number, from its plane `first` up."""
    for i in range(first, planes):
        plane = load(number, i)
        store(number, i, plane ^ carry)
        carry &= plane


@routine
def tally(out: int, x: int, y: int, length: int, low: int, width: int) -> None:
    """The steps of the first window where x and y hold, counted in `bit_length(length)` planes."""
    planes, end = bit_length(length), lesser(low + width + 1, length)
    clear(out, 0, greater(planes, 2))
    ones = twos = spread(0)
    t = low
    while t + 4 <= end:
        ones, first = add_bits(ones, load(x, t) & load(y, t), load(x, t + 1) & load(y, t + 1))
        ones, second = add_bits(
            ones, load(x, t + 2) & load(y, t + 2), load(x, t + 3) & load(y, t + 3)
        )
        twos, fours = add_bits(twos, first, second)
        carry_into(out, 2, planes, fours)
        t += 4
    store(out, 0, ones)
    store(out, 1, twos)
    while t < end:
        carry_into(out, 0, planes, load(x, t) & load(y, t))
        t += 1


@routine
def _add_multiple(total: int, total_planes: int, number: int, planes: int, factor: int) -> None:
    for place in range(bit_length(factor)):
        if (factor >> place) & 1:
            carry = spread(0)
            for i in range(planes):
                plane, carry = add_bits(load(total, place + i), load(number, i), carry)
                store(total, place + i, plane)
            carry_into(total, place + planes, total_planes, carry)


@routine
def meets_rate(hits: int, trials: int, length: int, k: int, m: int, work: int) -> Vector:
    """Whether there are trials and m·hits ≥ k·trials, of two tallies. With m = 0: hits ≥ k."""
    planes = bit_length(length)
    total_planes = planes + bit_length(greater(m, 1))
    have, need = work, work + PLANES * BYTES
    _set_number(have, total_planes, 0)
    _set_number(need, total_planes, 0 if m else lesser(k, length))
    _add_multiple(have, total_planes, hits, planes, greater(m, 1))
    _add_multiple(need, total_planes, trials, planes, k if m else 0)
    enough, needed = spread(-1 if m or k <= length else 0), spread(0)
    possible = enough
    for i in range(total_planes):
        a, b = load(have, i), ~load(need, i)
        enough = (a & b) | (enough & (a | b))
        needed |= ~b
    return enough & needed & possible
