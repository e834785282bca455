"""Evaluates and scores candidates by the million, with the engine's own temporal routines.

A row is a formula's steps, laid out as the engine's. Where some value is missing it has two
halves, the steps at which the formula is true and those at which it is not false.
"""

from typing import Any, NamedTuple

import numpy as np

from smtl.engine.kernels.compiling import kernel, routine
from smtl.engine.kernels.packing import SEGMENT_WORDS
from smtl.engine.kernels.vectors import (
    BYTES,
    WORDS,
    add_counts,
    any_set,
    call,
    greater,
    load,
    set_word,
    shift_down,
    spread,
    store,
    sum_words,
    word,
)
from smtl.engine.opcodes import ENDLESS, Op
from smtl.engine.term_codes import (
    AND,
    EVERY,
    GIVEN,
    IMPLIES,
    NEXT,
    NO_END,
    NOT,
    NUMBER,
    OR,
    RATED,
    RATED_UNTIL,
    SAME,
    SOME,
    UNTIL,
    WEAK_UNTIL,
)


class Rows(NamedTuple):
    """The shape of a row, and addresses."""

    segments: int
    segment_count: int
    vectors: int  # in one half
    half: int  # bytes from the first half to the second, or 0 where they are one
    stride: int
    exists: int
    spare: int  # `SPARE_ROWS` rows, a vector for a window, then the engine's working memory
    operators: int  # the engine's table of them
    first: int  # the row of slot 0


class Pool(NamedTuple):
    """Formulas with distinct verdicts, and for each size those that fit best."""

    entries: int
    verdicts: int  # a line for each entry, of a vector for each segment
    capacity: int
    counters: int
    seen: int  # a hash table of verdicts
    seen_mask: int
    leaders: int  # for each size, `places` pairs of misfit and entry, best first
    places: int
    labels: int  # three lines: our traces, theirs, and both
    width: int
    ours: int
    theirs: int
    log_factorials: int
    scratch: int = 0  # for a thread that only screens: its own line, which is all that it writes


SPARE_ROWS = 5
# The columns of a slot, whose formula has a row. An entry starts with the same five. It is
# `UNSURE` if it may be unknown at some trace's first step, where its negation fails too.
OP, LEFT, RIGHT, WINDOW, SIZE, PARENT = range(6)
PLACE, DRAFT, UNSURE, NEGATED, HITS, BASE_HITS, ENTRY_WORDS = range(5, 12)
SLOTS, ENTRIES, TRIED, COUNTERS = range(4)
# A candidate's place is the slot of a draft that it replaces, or one of these.
BANKED, ALONE, JOINED = -1, -2, -3

OPERATORS = Op.SOME, Op.UNTIL, Op.RATED, Op.RATED_UNTIL  # those of the engine's that are called
_OPERATOR_COUNT = len(Op)
_SOME, _UNTIL, _RATED, _RATED_UNTIL = map(int, OPERATORS)
_BOTH, _NOT_FIRST, _IF_THEN, _EITHER = 0b000, 0b001, 0b110, 0b111  # `_blend`'s flips
_ANY_SIZE = 1
_STIR, _STIR_AGAIN = 0x2545F4914F6CDD1D, 0x5851F42D4C957F2D


@routine
def _blend(out: int, a: int, b: int, within: int, count: int, flips: int) -> None:
    """a & b, with bits 0, 1 and 2 of `flips` negating a, b and the result."""
    flip_a, flip_b, flip = spread(-(flips & 1)), spread(-(flips >> 1 & 1)), spread(-(flips >> 2))
    for t in range(count):
        store(out, t, (((load(a, t) ^ flip_a) & (load(b, t) ^ flip_b)) ^ flip) & load(within, t))


@routine
def _sweep(rows: Rows, op: int, out: int, a: int, b: int) -> None:
    """One of the engine's operators, on one half of a row, with the window that `_apply` set."""
    window = rows.spare + SPARE_ROWS * rows.stride
    for s in range(rows.segment_count):
        segment = rows.segments + 8 * SEGMENT_WORDS * s
        at, length, solo = word(segment, 0) * BYTES, word(segment, 1), word(segment, 2)
        operator = word(rows.operators, solo * _OPERATOR_COUNT + op)
        call(operator, out + at, a + at, b + at, length, window, window + BYTES)


@routine
def _apply(rows: Rows, op: int, out: int, a: int, b: int, packed: int) -> None:
    half, count, exists = rows.half, rows.vectors, rows.exists
    low, high, k, m = packed & NO_END, packed >> 24 & NO_END, packed >> 48 & 127, packed >> 55
    width = ENDLESS if high == NO_END else high - low
    if op == NEXT:
        low, width = 1, 0
    elif op == RATED and high < NO_END:  # a count, as a window cut short must still reach it
        k, m = (k * (width + 1) + m - 1) // m, 0
    window = rows.spare + SPARE_ROWS * rows.stride
    for i, bound in enumerate((low, width, k, m)):
        set_word(window, i, bound)
    if op <= NEXT or AND <= op <= IMPLIES:
        for own in range(0, half + 1, greater(half, 1)):
            other = half - own
            if op == NEXT:
                _sweep(rows, _SOME, out + own, a + own, a)
            elif op == NOT:
                _blend(out + own, a + other, exists, exists, count, _NOT_FIRST)
            elif op == IMPLIES:
                _blend(out + own, a + other, b + own, exists, count, _IF_THEN)
            else:
                second, flips = a if op == SAME else b, _EITHER if op == OR else _BOTH
                _blend(out + own, a + own, second + own, exists, count, flips)
        return
    x, y = rows.spare, rows.spare + rows.stride
    if op == SOME or op == RATED_UNTIL:  # noqa: SIM109 (`in` is slower to compile)
        _sweep(rows, _SOME if op == SOME else _RATED_UNTIL, out, a, b)
    elif op == UNTIL:
        _sweep(rows, _UNTIL, out, a + half, b)
    elif op == EVERY:
        _blend(x, a + half, exists, exists, count, _NOT_FIRST)
        _sweep(rows, _SOME, out, x, x)
        _blend(out, out, exists, exists, count, _NOT_FIRST)
    elif op == WEAK_UNTIL:  # it fails where the hold breaks before any goal
        _blend(x, b, exists, exists, count, _NOT_FIRST)
        _blend(y, a + half, x, exists, count, _NOT_FIRST)
        _sweep(rows, _UNTIL, out, x, y)
        _blend(out, out, exists, exists, count, _NOT_FIRST)
    elif op == RATED and high < NO_END:
        _sweep(rows, _RATED, out, a, a)
    else:
        hits, trials = a, exists
        if op == GIVEN:
            hits, trials = x, y
            _blend(hits, a, b, exists, count, _BOTH)
            _blend(trials, a + half, a, b, count, _IF_THEN)
        _sweep(rows, _RATED, out, hits, trials)
        _sweep(rows, _SOME, x, trials, trials)
        _blend(out, out, x, exists, count, _BOTH)
    if half:  # these operators are never unknown
        _blend(out + half, out, out, exists, count, _BOTH)


@routine
def _hash(bits: int, words: int) -> int:
    total = 0
    for i in range(words):
        x = word(bits, i) + i * _STIR
        x = (x ^ shift_down(x, 32)) * _STIR
        x = (x ^ shift_down(x, 29)) * _STIR_AGAIN
        total += x ^ shift_down(x, 32)
    return total


@routine
def _is_first(table: int, mask: int, hashed: int, size: int, claims: bool) -> bool:
    """Whether nothing as small had this hash; if so, and with `claims`, this one has it now.

    A cell is a hash with a size in its low byte.
    """
    key, at = hashed & -256, shift_down(hashed, 8) & mask
    while word(table, at) and word(table, at) & -256 != key:
        at = (at + 1) & mask
    if 0 < word(table, at) & 255 <= size:
        return False
    if claims:
        set_word(table, at, key | size)
    return True


@routine
def _misfit(pool: Pool, hits: int, base_hits: int) -> int:
    """The length of a message that gives every trace's side to someone who knows the verdicts."""
    logs, misses, base_misses = pool.log_factorials, pool.ours - hits, pool.theirs - base_hits
    among_true = word(logs, hits + base_hits) - word(logs, hits) - word(logs, base_hits)
    among_false = word(logs, misses + base_misses) - word(logs, misses) - word(logs, base_misses)
    return among_true + among_false


@routine
def _contends(pool: Pool, hits: int, base_hits: int, size: int) -> bool:
    lead = hits * pool.theirs - base_hits * pool.ours
    last = (size + (lead < 0) + 1) * pool.places - 1
    return lead != 0 and _misfit(pool, hits, base_hits) < word(pool.leaders, 2 * last)


@routine
def _next_line(pool: Pool) -> int:
    return pool.scratch or pool.verdicts + word(pool.counters, ENTRIES) * pool.width * BYTES


@routine
def _enter(pool: Pool, recipe: Any, hits: int, base_hits: int) -> bool:
    """Takes the verdicts on the pool's next line, negated if the baseline has more of them.

    `recipe` is an entry's columns up to `UNSURE`. Returns whether they were wanted.
    """
    count, width = word(pool.counters, ENTRIES), pool.width
    if count + 1 >= pool.capacity:
        return False
    line = _next_line(pool)
    negated = hits * pool.theirs < base_hits * pool.ours and not recipe[UNSURE]
    size, misfit = recipe[SIZE] + negated, _misfit(pool, hits, base_hits)
    if negated:
        hits, base_hits = pool.ours - hits, pool.theirs - base_hits
        for v in range(width):
            store(line, v, load(line, v) ^ load(pool.labels, v) ^ load(pool.labels, width + v))
    is_first = _is_first(
        pool.seen, pool.seen_mask, _hash(line, WORDS * width), size, not pool.scratch
    )
    leaders, at = pool.leaders + 16 * size * pool.places, pool.places - 1
    leads = hits * pool.theirs > base_hits * pool.ours and misfit < word(leaders, 2 * at)
    is_wanted = is_first or (leads and misfit == 0 and JOINED < recipe[PLACE] < 0)  # all that fit
    if pool.scratch or not is_wanted:
        return is_wanted
    entry = pool.entries + 8 * ENTRY_WORDS * count
    for i in range(NEGATED):
        set_word(entry, i, size if i == SIZE else recipe[i])
    set_word(entry, NEGATED, negated)
    set_word(entry, HITS, hits)
    set_word(entry, BASE_HITS, base_hits)
    set_word(pool.counters, ENTRIES, count + 1)
    if leads:
        while at and misfit < word(leaders, 2 * at - 2):
            set_word(leaders, 2 * at, word(leaders, 2 * at - 2))
            set_word(leaders, 2 * at + 1, word(leaders, 2 * at - 1))
            at -= 1
        set_word(leaders, 2 * at, misfit)
        set_word(leaders, 2 * at + 1, count)
    return True


@routine
def _judge(rows: Rows, pool: Pool, row: int, recipe: Any) -> bool:
    count, width = word(pool.counters, ENTRIES), pool.width
    line, ours, theirs = _next_line(pool), spread(0), spread(0)
    unknown = spread(0)
    for s in range(width):
        at = word(rows.segments, SEGMENT_WORDS * s)
        first_step = load(row, at)
        unknown |= (first_step ^ load(row + rows.half, at)) & load(pool.labels, 2 * width + s)
        hit, base_hit = first_step & load(pool.labels, s), first_step & load(pool.labels, width + s)
        ours, theirs = add_counts(ours, hit), add_counts(theirs, base_hit)
        store(line, s, hit | base_hit)
    hits, base_hits = sum_words(ours), sum_words(theirs)
    # A small formula that fits badly alone may be just the part that a join needs.
    is_part = recipe[PLACE] < 0 and 2 * count < pool.capacity
    if is_part or _contends(pool, hits, base_hits, recipe[SIZE]):
        return _enter(pool, (*recipe, any_set(unknown)), hits, base_hits)
    return False


_BATCHES = "i8[:, ::1], i8[::1], i8[:, ::1], i8[::1], UniTuple(i8, 9), UniTuple(i8, 14)"


@kernel(f"i8({_BATCHES}, UniTuple(i8, 7))")
def try_batches(
    batches: Any, windows: Any, slots: Any, banked: Any, memory: Any, pooled: Any, task: Any
) -> int:
    """A batch is a place, an operator, and ranges of left slots, right slots and windows.

    `banked` is a hash table of rows. First computes the rows of the first `fresh` slots. Then
    goes through `span` candidates from the one at `done` in `batch`, and returns how many it tried.
    `marks` is 0, or the address of a word for each. A thread that screens sets it for those that
    the pool wants; otherwise only those are tried.
    """
    rows, pool = Rows(*memory), Pool(*pooled)
    batch, done, span, marks, fresh, draft, largest = task
    first, stride, tried, passed = rows.first, rows.stride, 0, 0
    table: Any = np.int64(banked.ctypes.data)  # an address, which is an int to numba
    for i in range(fresh):
        a, b = first + slots[i, LEFT] * stride, first + slots[i, RIGHT] * stride
        _apply(rows, slots[i, OP], first + i * stride, a, b, slots[i, WINDOW])
    while batch < len(batches) and passed < span:
        place, op = batches[batch, 0], batches[batch, 1]
        lefts, rights = batches[batch, 3] - batches[batch, 2], batches[batch, 5] - batches[batch, 4]
        kinds = batches[batch, 7] - batches[batch, 6]
        is_mirrored = AND <= op <= OR and batches[batch, 2] == batches[batch, 4]
        around, root = 0, place
        if place >= 0:
            while slots[root, PARENT] >= 0:
                root = slots[root, PARENT]
            around = slots[root, SIZE] - slots[place, SIZE]
        while done < lefts * rights * kinds and passed < span:
            at, done, passed = done, done + 1, passed + 1
            if marks and not pool.scratch and not word(marks, passed - 1):
                continue
            pair, window = at // kinds, windows[batches[batch, 6] + at % kinds]
            left, right = batches[batch, 2] + pair // rights, batches[batch, 4] + pair % rights
            size = around + slots[left, SIZE] + (op != SAME) + (op >= AND) * slots[right, SIZE]
            ends = (window & NO_END > 0) + (window >> 24 & NO_END < NO_END)
            size += NUMBER * (ends + (window >> 48 & 127 > 0)) + (op == GIVEN)
            if size > largest or (op >= AND and left == right) or (is_mirrored and left > right):
                continue
            tried += 1
            row, spare = first + left * stride, rows.spare + 2 * stride
            count = word(pool.counters, SLOTS)
            is_kept = place == BANKED and count < len(slots)
            if op != SAME or is_kept:
                out = first + count * stride if is_kept else spare + 2 * stride
                _apply(rows, op, out, row, first + right * stride, window)
                row = out
            if is_kept:
                hashed = _hash(row, WORDS * rows.vectors + rows.half // 8)
                if not _is_first(table, len(banked) - 1, hashed, _ANY_SIZE, True):
                    continue
                slots[count, OP], slots[count, LEFT], slots[count, RIGHT] = op, left, right
                slots[count, WINDOW], slots[count, SIZE] = window, size
                set_word(pool.counters, SLOTS, count + 1)
            child, turn = place, 0
            while child != root:
                parent, out = slots[child, PARENT], spare + turn * stride
                a = row if slots[parent, LEFT] == child else first + slots[parent, LEFT] * stride
                b = row if slots[parent, RIGHT] == child else first + slots[parent, RIGHT] * stride
                _apply(rows, slots[parent, OP], out, a, b, slots[parent, WINDOW])
                child, row, turn = parent, out, 1 - turn
            is_wanted = _judge(rows, pool, row, (op, left, right, window, size, place, draft))
            if is_wanted and pool.scratch:
                set_word(marks, passed - 1, 1)
        if done == lefts * rights * kinds:
            batch, done = batch + 1, 0
    return tried


@kernel("i8(i8[:, ::1], UniTuple(i8, 14), UniTuple(i8, 6))")
def try_joins(entries: Any, pooled: Any, task: Any) -> int:
    """A step of set cover: joins one entry with `span` others, by their verdicts alone.

    `marks` and the result are as in `try_batches`.
    """
    pool = Pool(*pooled)
    start, span, marks, chosen, largest, window = task
    width, tried = pool.width, 0
    own = pool.verdicts + chosen * width * BYTES
    hits, base_hits = entries[chosen, HITS], entries[chosen, BASE_HITS]
    misses, base_misses = pool.ours - hits, pool.theirs - base_hits
    for other in range(start, start + span):
        size = entries[chosen, SIZE] + entries[other, SIZE] + 1
        if size > largest or (marks and not pool.scratch and not word(marks, other - start)):
            continue
        line, ours, theirs = pool.verdicts + other * width * BYTES, spread(0), spread(0)
        for v in range(width):
            both = load(own, v) & load(line, v)
            ours = add_counts(ours, both & load(pool.labels, v))
            theirs = add_counts(theirs, both & load(pool.labels, width + v))
        shared, base_shared = sum_words(ours), sum_words(theirs)
        more, base_more = entries[other, HITS] - shared, entries[other, BASE_HITS] - base_shared
        joins = (
            (AND, _BOTH, chosen, other, shared, base_shared),
            (OR, _EITHER, chosen, other, hits + more, base_hits + base_more),
            (IMPLIES, _IF_THEN, other, chosen, pool.ours - more, pool.theirs - base_more),
            (IMPLIES, _IF_THEN, chosen, other, misses + shared, base_misses + base_shared),
        )
        tried += len(joins)
        for op, flips, left, right, joint, base_joint in joins:
            is_valid = op != IMPLIES or not entries[left, UNSURE]
            if is_valid and _contends(pool, joint, base_joint, size):
                a, b = pool.verdicts + left * width * BYTES, pool.verdicts + right * width * BYTES
                out = _next_line(pool)
                _blend(out, a, b, pool.labels + 2 * width * BYTES, width, flips)
                unsure = entries[left, UNSURE] | entries[right, UNSURE]
                recipe = op, left, right, window, size, JOINED, 0, unsure
                if _enter(pool, recipe, joint, base_joint) and pool.scratch:
                    set_word(marks, other - start, 1)
    return tried
