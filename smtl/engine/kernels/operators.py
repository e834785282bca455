"""The machine's operators, in each layout, behind one signature.

Each takes the addresses of its output and its two operands, a row's length in vectors, the address
of its window (low, width, k, m) and spare memory.
"""

from collections.abc import Callable, Iterable
from itertools import product

import numpy as np
from numpy.typing import NDArray

from smtl.engine.kernels import across, along
from smtl.engine.kernels.compiling import Callback, routine
from smtl.engine.kernels.joining import join
from smtl.engine.kernels.machine import locate
from smtl.engine.kernels.vectors import (
    BITS,
    WORDS,
    any_set,
    greater,
    lesser,
    load,
    set_word,
    spread,
    store,
    word,
)
from smtl.engine.opcodes import Op

_SHARED, _SOLO = 0, 1

_OPERATORS: dict[tuple[int, int], Callback] = {}


def addresses(ops: Iterable[int], layouts: Iterable[int]) -> NDArray[np.int64]:
    """The table that the machine calls through, with these operators ready in these layouts."""
    table = np.zeros((2, len(Op)), np.int64)
    for layout, op in _OPERATORS.keys() & set(product(layouts, ops)):
        table[layout, op] = _OPERATORS[layout, op].address
    return table


def _operator(layout: int, *ops: Op) -> Callable[[Callable[..., None]], None]:
    def register(function: Callable[..., None]) -> None:
        callback = Callback(function, "void(i8, i8, i8, i8, i8, i8)")
        _OPERATORS.update({(layout, op): callback for op in ops})

    return register


@routine
def _bounds(window: int) -> tuple[int, int, int, int]:
    return word(window, 0), word(window, 1), word(window, 2), word(window, 3)


@_operator(_SHARED, Op.REVERSE, Op.RESTORE)
def _reverse(out: int, a: int, b: int, length: int, window: int, work: int) -> None:
    across.reverse(out, a, length)


@_operator(_SOLO, Op.REVERSE, Op.RESTORE)
def _reverse_solo(out: int, a: int, b: int, length: int, window: int, work: int) -> None:
    along.reverse(out, a, WORDS * length)


@_operator(_SHARED, Op.SOME)
def _some(out: int, a: int, b: int, length: int, window: int, work: int) -> None:
    across.some(out, a, length, word(window, 0), word(window, 1))


@_operator(_SOLO, Op.SOME)
def _some_solo(out: int, a: int, b: int, length: int, window: int, work: int) -> None:
    along.some(out, a, WORDS * length, word(window, 0), word(window, 1))


@_operator(_SHARED, Op.UNTIL)
def _until(out: int, a: int, b: int, length: int, window: int, work: int) -> None:
    across.until(out, a, b, length)


@_operator(_SOLO, Op.UNTIL)
def _until_solo(out: int, a: int, b: int, length: int, window: int, work: int) -> None:
    along.until(out, a, b, WORDS * length)


@_operator(_SHARED, Op.RATED)
def _rated(out: int, a: int, b: int, length: int, window: int, work: int) -> None:
    low, width, k, m = _bounds(window)
    if m:
        across.share(out, a, b, length, low, width, k, m, work)
    else:
        across.at_least(out, a, length, low, width, k, work)


@_operator(_SOLO, Op.RATED)
def _rated_solo(out: int, a: int, b: int, length: int, window: int, work: int) -> None:
    low, width, k, m = _bounds(window)
    along.share(out, a, b, WORDS * length, low, width, k if m else 0, greater(m, 1), 0 if m else k)


@_operator(_SHARED, Op.RATED_UNTIL)
def _rated_until(out: int, a: int, b: int, length: int, window: int, work: int) -> None:
    low, width, k, m = _bounds(window)
    if low <= 1 and low + width >= length - 1:
        across.endless_until(out, a, b, length, low, k, m, work)
    else:
        across.windowed_until(out, a, b, length, low, width, k, m, work)


@_operator(_SHARED, Op.NEAREST_UNTIL)
def _nearest_until(out: int, a: int, b: int, length: int, window: int, work: int) -> None:
    _, width, k, m = _bounds(window)
    across.nearest_until(out, a, b, length, width, k, m, work)


@_operator(_SOLO, Op.NEAREST_UNTIL)
def _nearest_until_solo(out: int, a: int, b: int, length: int, window: int, work: int) -> None:
    _, width, k, m = _bounds(window)
    along.nearest_until(out, a, b, WORDS * length, width, k, m)


@_operator(_SOLO, Op.RATED_UNTIL)
def _rated_until_solo(out: int, a: int, b: int, length: int, window: int, work: int) -> None:
    low, width, k, m = _bounds(window)
    along.rated_until(out, a, b, WORDS * length, low, width, k, m)


@_operator(_SHARED, Op.TALLY)
def _tally(out: int, a: int, b: int, length: int, window: int, work: int) -> None:
    across.tally(out, a, b, length, word(window, 0), word(window, 1))


@_operator(_SOLO, Op.TALLY)
def _tally_solo(out: int, a: int, b: int, length: int, window: int, work: int) -> None:
    set_word(out, 0, along.tally(a, b, WORDS * length, word(window, 0), word(window, 1)))


@_operator(_SHARED, Op.MEETS_RATE)
def _meets_rate(out: int, a: int, b: int, length: int, window: int, work: int) -> None:
    store(out, 0, across.meets_rate(a, b, length, word(window, 2), word(window, 3), work))


@_operator(_SOLO, Op.MEETS_RATE)
def _meets_rate_solo(out: int, a: int, b: int, length: int, window: int, work: int) -> None:
    hits, trials, k, m = word(a, 0), word(b, 0), word(window, 2), word(window, 3)
    met = (trials > 0 and m * hits >= k * trials) if m else hits >= k
    store(out, 0, spread(1 if met else 0))


@_operator(_SHARED, Op.PLANE)
def _plane(out: int, a: int, b: int, length: int, window: int, work: int) -> None:
    bit = word(window, 2)
    store(out, 0, load(a, bit) if length >> bit else spread(0))


@_operator(_SOLO, Op.PLANE)
def _plane_solo(out: int, a: int, b: int, length: int, window: int, work: int) -> None:
    store(out, 0, spread((word(a, 0) >> word(window, 2)) & 1))


@_operator(_SHARED, Op.MEET)
def _meet(out: int, a: int, b: int, length: int, window: int, work: int) -> None:
    low, met = word(window, 0), spread(0)
    for t in range(low, lesser(low + word(window, 1) + 1, length)):
        met |= load(a, t) & load(b, t)
    store(out, 0, met)


@routine
def _meets_solo(a: int, b: int, length: int, low: int, width: int) -> int:
    if low or width < BITS * length - 1:
        return lesser(1, along.tally(a, b, WORDS * length, low, width))
    met = spread(0)
    for t in range(length):
        met |= load(a, t) & load(b, t)
    return any_set(met)


@_operator(_SOLO, Op.MEET)
def _meet_solo(out: int, a: int, b: int, length: int, window: int, work: int) -> None:
    store(out, 0, spread(_meets_solo(a, b, length, word(window, 0), word(window, 1))))


@_operator(_SHARED, Op.JOIN)
def _join(frame: int, block: int, solo: int, length: int, window: int, work: int) -> None:
    low = word(window, 0)
    join(frame, block, solo, low, lesser(low + word(window, 1) + 1, length), work)


@_operator(_SOLO, Op.JOIN)
def _join_solo(frame: int, block: int, solo: int, length: int, window: int, work: int) -> None:
    low, width = word(window, 0), word(window, 1)
    if low == 0 and width >= BITS * length - 1:
        join(frame, block, solo, low, length, work)
        return
    lefts, rights = word(block, 0), word(block, 1)
    for i in range(lefts):
        for j in range(rights):
            a, b = locate(frame, word(block, 2 + i)), locate(frame, word(block, 2 + lefts + j))
            out = locate(frame, word(block, 2 + lefts + rights + i * rights + j))
            store(out, 0, spread(_meets_solo(a, b, length, low, width)))
