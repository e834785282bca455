"""Evaluates and scores candidates by the million, with the engine's own temporal routines.

These call each other, so they share a file: numba's cache misses edits to a callee elsewhere.

A row is a formula's steps, laid out as the engine's. Where some value is missing it has two
halves, the steps at which the formula is true and those at which it is not false.
"""

from typing import Any, NamedTuple

from smtl.analysis.search.enumeration.terms import (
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
from smtl.engine.kernels import across, along
from smtl.engine.kernels.compiling import kernel, routine
from smtl.engine.kernels.vectors import (
    BYTES,
    WORDS,
    add_counts,
    any_set,
    load,
    set_word,
    shift_down,
    spread,
    store,
    sum_words,
    word,
)
from smtl.engine.layout import SEGMENT_WORDS
from smtl.engine.opcodes import ENDLESS


class Rows(NamedTuple):
    """The shape of a row, and addresses."""

    segments: int
    segment_count: int
    vectors: int  # in one half
    half: int  # bytes from the first half to the second, or 0 where they are one
    stride: int
    exists: int
    spare: int  # `SPARE_ROWS` rows, then the engine's working memory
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


SPARE_ROWS = 5
# The columns of a slot, whose formula has a row. An entry starts with the same five. It is
# `UNSURE` if it may be unknown at some trace's first step, where its negation fails too.
OP, LEFT, RIGHT, WINDOW, SIZE, PARENT = range(6)
PLACE, DRAFT, UNSURE, NEGATED, HITS, BASE_HITS, ENTRY_WORDS = range(5, 12)
SLOTS, ENTRIES, TRIED, COUNTERS = range(4)
# A candidate's place is the slot of a draft that it replaces, or one of these.
BANKED, ALONE, JOINED = -1, -2, -3

_BOTH, _NOT_FIRST, _IF_THEN, _EITHER = 0b000, 0b001, 0b110, 0b111  # the flips of `_blend`
_STIR, _STIR_AGAIN = 0x2545F4914F6CDD1D, 0x5851F42D4C957F2D


@routine
def _blend(out: int, a: int, b: int, within: int, count: int, flips: int) -> None:
    """a & b, with bits 0, 1 and 2 of `flips` negating a, b and the result."""
    flip_a, flip_b, flip = spread(-(flips & 1)), spread(-(flips >> 1 & 1)), spread(-(flips >> 2))
    for t in range(count):
        store(out, t, (((load(a, t) ^ flip_a) & (load(b, t) ^ flip_b)) ^ flip) & load(within, t))


@routine
def _sweep(
    rows: Rows, op: int, out: int, a: int, b: int, low: int, width: int, k: int, m: int
) -> None:
    """One of the engine's operators, on one half of a row."""
    work = rows.spare + SPARE_ROWS * rows.stride
    for s in range(rows.segment_count):
        at, length = (
            word(rows.segments, SEGMENT_WORDS * s) * BYTES,
            word(rows.segments, SEGMENT_WORDS * s + 1),
        )
        to, x, y, words = out + at, a + at, b + at, WORDS * length
        if word(rows.segments, SEGMENT_WORDS * s + 2):
            if op == SOME:
                along.some(to, x, words, low, width)
            elif op == UNTIL:
                along.until(to, x, y, words)
            elif op == RATED_UNTIL:
                along.rated_until(to, x, y, words, low, width, k, m)
            else:
                along.share(to, x, y, words, low, width, k if m else 0, max(m, 1), 0 if m else k)
        elif op == SOME:
            across.some(to, x, length, low, width)
        elif op == UNTIL:
            across.until(to, x, y, length)
        elif op == RATED_UNTIL:
            across.rated_until(to, x, y, length, low, width, k, m, work)
        elif m:
            across.share(to, x, y, length, low, width, k, m, work)
        else:
            across.at_least(to, x, length, low, width, k, work)


@routine
def _apply(rows: Rows, op: int, out: int, a: int, b: int, window: int) -> None:
    half, count, exists = rows.half, rows.vectors, rows.exists
    if op <= NEXT or AND <= op <= IMPLIES:
        for own in range(0, half + 1, max(half, 1)):
            other = half - own
            if op == NEXT:
                _sweep(rows, SOME, out + own, a + own, a, 1, 0, 0, 0)
            elif op == NOT:
                _blend(out + own, a + other, exists, exists, count, _NOT_FIRST)
            elif op == IMPLIES:
                _blend(out + own, a + other, b + own, exists, count, _IF_THEN)
            else:
                second, flips = a if op == SAME else b, _EITHER if op == OR else _BOTH
                _blend(out + own, a + own, second + own, exists, count, flips)
        return
    low, high, k, m = window & NO_END, window >> 24 & NO_END, window >> 48 & 127, window >> 55
    width = ENDLESS if high == NO_END else high - low
    x, y = rows.spare, rows.spare + rows.stride
    if op == SOME or op == RATED_UNTIL:  # noqa: SIM109 (`in` is slower to compile)
        _sweep(rows, op, out, a, b, low, width, k, m)
    elif op == UNTIL:
        _sweep(rows, op, out, a + half, b, low, width, k, m)
    elif op == EVERY:
        _blend(x, a + half, exists, exists, count, _NOT_FIRST)
        _sweep(rows, SOME, out, x, x, low, width, k, m)
        _blend(out, out, exists, exists, count, _NOT_FIRST)
    elif op == WEAK_UNTIL:  # it fails where the hold breaks before any goal
        _blend(x, b, exists, exists, count, _NOT_FIRST)
        _blend(y, a + half, x, exists, count, _NOT_FIRST)
        _sweep(rows, UNTIL, out, x, y, low, width, k, m)
        _blend(out, out, exists, exists, count, _NOT_FIRST)
    elif op == RATED and high < NO_END:
        _sweep(rows, RATED, out, a, a, low, width, (k * (width + 1) + m - 1) // m, 0)
    else:
        hits, trials = a, exists
        if op == GIVEN:
            hits, trials = x, y
            _blend(hits, a, b, exists, count, _BOTH)
            _blend(trials, a + half, a, b, count, _IF_THEN)
        _sweep(rows, RATED, out, hits, trials, low, width, k, m)
        _sweep(rows, SOME, x, trials, trials, low, width, k, m)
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
def _is_first(table: int, mask: int, hashed: int, size: int) -> bool:
    """Whether nothing as small had this hash. A cell is a hash with a size in its low byte."""
    key, at = hashed & -256, shift_down(hashed, 8) & mask
    while word(table, at) and word(table, at) & -256 != key:
        at = (at + 1) & mask
    if 0 < word(table, at) & 255 <= size:
        return False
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
def _enter(pool: Pool, recipe: Any, hits: int, base_hits: int) -> None:
    """Takes the verdicts on the pool's next line, negated if the baseline has more of them.

    `recipe` is an entry's columns up to `UNSURE`.
    """
    count, width = word(pool.counters, ENTRIES), pool.width
    if count + 1 >= pool.capacity:
        return
    line = pool.verdicts + count * width * BYTES
    negated = hits * pool.theirs < base_hits * pool.ours and not recipe[UNSURE]
    size, misfit = recipe[SIZE] + negated, _misfit(pool, hits, base_hits)
    if negated:
        hits, base_hits = pool.ours - hits, pool.theirs - base_hits
        for v in range(width):
            store(line, v, load(line, v) ^ load(pool.labels, v) ^ load(pool.labels, width + v))
    is_first = _is_first(pool.seen, pool.seen_mask, _hash(line, WORDS * width), size)
    leaders, at = pool.leaders + 16 * size * pool.places, pool.places - 1
    leads = hits * pool.theirs > base_hits * pool.ours and misfit < word(leaders, 2 * at)
    if not (
        is_first or (leads and misfit == 0 and JOINED < recipe[PLACE] < 0)
    ):  # all that fit are kept
        return
    entry = pool.entries + 8 * ENTRY_WORDS * count
    fields = (*recipe[:SIZE], size, *recipe[PLACE:], int(negated), hits, base_hits)
    for i in range(ENTRY_WORDS):
        set_word(entry, i, fields[i])
    set_word(pool.counters, ENTRIES, count + 1)
    if leads:
        while at and misfit < word(leaders, 2 * at - 2):
            set_word(leaders, 2 * at, word(leaders, 2 * at - 2))
            set_word(leaders, 2 * at + 1, word(leaders, 2 * at - 1))
            at -= 1
        set_word(leaders, 2 * at, misfit)
        set_word(leaders, 2 * at + 1, count)


@routine
def _judge(rows: Rows, pool: Pool, row: int, recipe: Any) -> None:
    count, width = word(pool.counters, ENTRIES), pool.width
    line, ours, theirs = pool.verdicts + count * width * BYTES, spread(0), spread(0)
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
        _enter(pool, (*recipe, any_set(unknown)), hits, base_hits)


_BATCHES = "i8[:, ::1], i8[::1], i8[:, ::1], i8[::1], UniTuple(i8, 8), UniTuple(i8, 13)"


@kernel(f"UniTuple(i8, 2)({_BATCHES}, UniTuple(i8, 6))")
def try_batches(
    batches: Any, windows: Any, slots: Any, banked: Any, memory: Any, pooled: Any, task: Any
) -> tuple[int, int]:
    """A batch is a place, an operator, and ranges of left slots, right slots and windows.

    `banked` is a hash table of rows. First computes the rows of the first `fresh` slots. Stops
    after `allowance` candidates, and returns the batch and the candidate to go on from.
    """
    rows, pool = Rows(*memory), Pool(*pooled)
    batch, done, allowance, fresh, draft, largest = task
    first, stride, tried = rows.first, rows.stride, 0
    for i in range(fresh):
        a, b = first + slots[i, LEFT] * stride, first + slots[i, RIGHT] * stride
        _apply(rows, slots[i, OP], first + i * stride, a, b, slots[i, WINDOW])
    while batch < len(batches) and tried < allowance:
        place, op = batches[batch, 0], batches[batch, 1]
        lefts, rights = batches[batch, 3] - batches[batch, 2], batches[batch, 5] - batches[batch, 4]
        kinds = batches[batch, 7] - batches[batch, 6]
        is_mirrored = AND <= op <= OR and batches[batch, 2] == batches[batch, 4]
        around, root = 0, place
        if place >= 0:
            while slots[root, PARENT] >= 0:
                root = slots[root, PARENT]
            around = slots[root, SIZE] - slots[place, SIZE]
        while done < lefts * rights * kinds and tried < allowance:
            pair, window = done // kinds, windows[batches[batch, 6] + done % kinds]
            left, right = batches[batch, 2] + pair // rights, batches[batch, 4] + pair % rights
            done += 1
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
                if not _is_first(banked.ctypes.data, len(banked) - 1, hashed, 1):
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
            _judge(rows, pool, row, (op, left, right, window, size, place, draft))
        if done == lefts * rights * kinds:
            batch, done = batch + 1, 0
    set_word(pool.counters, TRIED, word(pool.counters, TRIED) + tried)
    return batch, done


@kernel("void(i8[:, ::1], UniTuple(i8, 13), i8, i8, i8)")
def try_joins(entries: Any, pooled: Any, chosen: int, largest: int, window: int) -> None:
    """A step of set cover: joins one entry with every other, by their verdicts alone."""
    pool = Pool(*pooled)
    width, tried = pool.width, 0
    own = pool.verdicts + chosen * width * BYTES
    hits, base_hits = entries[chosen, HITS], entries[chosen, BASE_HITS]
    misses, base_misses = pool.ours - hits, pool.theirs - base_hits
    for other in range(word(pool.counters, ENTRIES)):
        size = entries[chosen, SIZE] + entries[other, SIZE] + 1
        if size > largest:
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
                out = pool.verdicts + word(pool.counters, ENTRIES) * width * BYTES
                _blend(out, a, b, pool.labels + 2 * width * BYTES, width, flips)
                unsure = entries[left, UNSURE] | entries[right, UNSURE]
                _enter(pool, (op, left, right, window, size, JOINED, 0, unsure), joint, base_joint)
    set_word(pool.counters, TRIED, word(pool.counters, TRIED) + tried)
