"""Temporal operators on rows that hold one trace, 64 steps to a word.

They mean what their namesakes in `across` do. `words` is the length of a row.
"""

from smtl.engine.kernels.compiling import routine
from smtl.engine.kernels.vectors import (
    count_set,
    greater,
    lesser,
    lowest_set,
    mirrored,
    set_word,
    shift_down,
    word,
)

_NEVER = -(1 << 62)


@routine
def _bit(x: int, t: int) -> int:
    return (word(x, t >> 6) >> (t & 63)) & 1


@routine
def reverse(out: int, x: int, words: int) -> None:
    """`x` from its last bit to its first, which turns a past operator into a future one."""
    for i in range(words):
        set_word(out, i, mirrored(word(x, words - 1 - i)))


@routine
def shift(out: int, x: int, words: int, steps: int) -> None:
    """Step t gets step t + `steps`. `out` may be `x`."""
    whole, part = lesser(steps >> 6, words), steps & 63
    for i in range(words - whole - 1):
        above = (word(x, i + whole + 1) << 1) << (63 - part)
        set_word(out, i, shift_down(word(x, i + whole), part) | above)
    if whole < words:
        set_word(out, words - whole - 1, shift_down(word(x, words - 1), part))
    for i in range(words - whole, words):
        set_word(out, i, 0)


@routine
def some(out: int, x: int, words: int, low: int, width: int) -> None:
    """Where `x` holds at some step of the window that starts `low` steps on."""
    if width <= 0:
        shift(out, x, words, low if width == 0 else 64 * words)
        return
    # Within a word, six doublings reach `width`; beyond it, only the next set bit matters.
    s0, s1, s2 = 1, lesser(2, width - 1), greater(0, lesser(4, width - 3))
    s3, s4, s5 = (
        greater(0, lesser(8, width - 7)),
        greater(0, lesser(16, width - 15)),
        greater(0, lesser(32, width - 31)),
    )
    gap = -_NEVER
    for i in range(words - 1, -1, -1):
        bits = word(x, i)
        near = bits | shift_down(bits, s0)
        near |= shift_down(near, s1)
        near |= shift_down(near, s2)
        near |= shift_down(near, s3)
        near |= shift_down(near, s4)
        near |= shift_down(near, s5)
        first = greater(0, 64 + gap - width)
        set_word(out, i, near | ((-1 << (first & 63)) & ((first - 64) >> 63)))
        gap = lowest_set(bits) + (gap & -(bits == 0))
    if low:
        shift(out, out, words, low)


@routine
def until(out: int, hold: int, goal: int, words: int) -> None:
    """`hold U goal` with no bounds: a word at a time from the end, by doubling within each."""
    beyond = 0
    for i in range(words - 1, -1, -1):
        held = word(hold, i)
        holds = word(goal, i) | (held & (beyond << 63))
        for doubling in range(6):
            holds |= held & shift_down(holds, 1 << doubling)
            held &= shift_down(held, 1 << doubling)
        set_word(out, i, holds)
        beyond = holds


@routine
def share(
    out: int, hits: int, trials: int, words: int, low: int, width: int, k: int, m: int, need: int
) -> None:
    """Whether m·hits − k·trials, summed over the window, is at least `need`."""
    steps, total, bits = 64 * words, 0, 0
    for t in range(steps - 1, -1, -1):
        total += m * _bit(hits, t) - k * _bit(trials, t)
        if t + width + 1 < steps:
            total -= m * _bit(hits, t + width + 1) - k * _bit(trials, t + width + 1)
        bits = (bits << 1) | (total >= need)
        if t & 63 == 0:
            set_word(out, t >> 6, bits)
    if low:
        shift(out, out, words, low)


@routine
def tally(x: int, y: int, words: int, low: int, width: int) -> int:
    """The number of steps of the first window where x and y hold."""
    last, total = lesser(low + width, 64 * words - 1), 0
    if low > last:
        return 0
    for i in range(low >> 6, (last >> 6) + 1):
        total += count_set(word(x, i) & word(y, i))
    before = word(x, low >> 6) & word(y, low >> 6) & ~(-1 << (low & 63))
    after = word(x, last >> 6) & word(y, last >> 6) & (-2 << (last & 63))
    return total - count_set(before) - count_set(after)


@routine
def rated_until(
    out: int, hold: int, goal: int, words: int, low: int, width: int, k: int, m: int
) -> None:
    """`here` and `there` are the running surplus at t and at an edge of its window."""
    steps = 64 * words
    count = steps - low if width >= 0 else 0
    for i in range(words):
        set_word(out, i, 0)
    if count <= 0:
        return
    here, there = 0, m * tally(hold, hold, words, count, low) - k * low
    best, bits, in_chunk = _NEVER, 0, (count - 1) % (width + 1)
    for t in range(count - 1, -1, -1):
        here -= m * _bit(hold, t) - k
        there -= m * _bit(hold, t + low) - k
        best = greater(best, there + (_NEVER & (_bit(goal, t + low) - 1)))
        bits = (bits << 1) | (best >= here)
        if t & 63 == 0:
            set_word(out, t >> 6, bits)
        best, in_chunk = (best, in_chunk - 1) if in_chunk else (_NEVER, width)
    if width + 1 >= count:
        return
    high = low + width
    here, there = 0, m * tally(hold, hold, words, 0, high - 1) - k * high
    best, bits, in_chunk = _NEVER, 0, 0
    for t in range(count):
        if t + high < steps:
            best = greater(best, there + (_NEVER & (_bit(goal, t + high) - 1)))
            there += m * _bit(hold, t + high) - k
        bits |= (best >= here) << (t & 63)
        if t & 63 == 63 or t == count - 1:
            set_word(out, t >> 6, word(out, t >> 6) | bits)
            bits = 0
        here += m * _bit(hold, t) - k
        best, in_chunk = (best, in_chunk - 1) if in_chunk else (_NEVER, width)


@routine
def nearest_until(out: int, hold: int, goal: int, words: int, width: int, k: int, m: int) -> None:
    """It holds up to the last step from which the way to the nearest goal meets the rate."""
    count = _last_start(hold, goal, words, width, k, m) + 1
    for i in range(words):
        set_word(out, i, -1 if count >= 64 * (i + 1) else (1 << greater(0, count - 64 * i)) - 1)


@routine
def _last_start(hold: int, goal: int, words: int, width: int, k: int, m: int) -> int:
    """A word is passed over whole if all its held steps could not make up the deficit."""
    nearest, surplus = -1, _NEVER
    for i in range(words - 1, -1, -1):
        held, goals = word(hold, i), word(goal, i)
        if held and (goals or surplus + (m - k) * count_set(held) >= 0):
            for t in range(64 * i + 63, 64 * i - 1, -1):
                surplus += m * _bit(hold, t) - k
                if surplus >= 0 and nearest - t <= width + 1:
                    return t
                if _bit(goal, t):
                    nearest, surplus = t, 0
        elif goals:
            nearest, surplus = 64 * i + lowest_set(goals), -k * lowest_set(goals)
        else:
            surplus += m * count_set(held) - 64 * k
        if nearest - 64 * i > width:
            surplus = _NEVER
    return -1
