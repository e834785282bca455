"""The candidates that a search tries, as batches: all formulas of a size, and a formula's edits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache

from smtl.analysis.search.enumeration.terms import CodedTerm, apply, leaf
from smtl.engine.term_codes import (
    AND,
    EVERY,
    GIVEN,
    IMPLIES,
    LEAF,
    NEXT,
    NO_END,
    NOT,
    NUMBER,
    OR,
    RATED,
    RATED_UNTIL,
    SAME,
    SOME,
    UNBOUNDED,
    UNTIL,
    WEAK_UNTIL,
    parts_of,
    window,
)

Slots = tuple[int, int]  # a run of slots, or of windows
Batch = tuple[int, ...]  # a place, an operator, then spans: left slots, right slots, windows

NONE, PLAIN = (0, 1), (0, 1)  # the span of an absent operand, and of no bounds
UNARY, BINARY = (NOT, SOME, EVERY, NEXT), (AND, OR, IMPLIES, UNTIL, WEAK_UNTIL)
LARGEST = 40  # of any formula
MOST_WIDTHS = 14
DRAFT_SLOTS = LARGEST * (1 + len(UNARY))


@dataclass(frozen=True)
class Ladder:
    """The bounds that are tried everywhere. Edits then tune them to the step and the percent."""

    longest: int
    windows: tuple[int, ...]
    widths: Slots
    rates: Slots
    rated_widths: Slots

    @property
    def bounded(self) -> list[tuple[int, Slots, int]]:
        """Each unary operator that takes bounds, with its windows and the size that they add."""
        return [
            (SOME, self.widths, NUMBER),
            (EVERY, self.widths, NUMBER),
            (RATED, self.rates, NUMBER),
            (RATED, self.rated_widths, 2 * NUMBER),
        ]


@cache
def ladder_for(longest: int) -> Ladder:
    """The windows and rates worth trying on traces of up to this length."""
    tens = [m * 10**e for e in range(7) for m in (10, 15, 20, 30, 50, 70)]
    widths = [width for width in (1, 2, 3, 5, 7, *tens) if width < min(longest - 1, NO_END)]
    widths = widths[:: len(widths) // (MOST_WIDTHS + 1) + 1]
    kinds = [
        [window(0, width) for width in widths],
        [window(percent=percent) for percent in (90, 75, 50, 25, 10)],
        [window(0, width, percent) for width in widths[3:] for percent in (80, 60, 30, 10)],
    ]
    windows, spans = [UNBOUNDED], []
    for kind in kinds:
        spans.append((len(windows), len(windows) + len(kind)))
        windows += kind
    return Ladder(longest, tuple(windows), *spans)


def of_size(size: int, levels: Sequence[Slots], ladder: Ladder, place: int) -> Iterator[Batch]:
    """Every formula of this size. `levels[i]` is the slots of those of size i."""
    for op in UNARY:
        yield place, op, *levels[size - 1], *NONE, *PLAIN
    for left in range(1, size - 1):
        for op in BINARY:
            if op > OR or left <= size - 1 - left:
                yield place, op, *levels[left], *levels[size - 1 - left], *PLAIN
    for op, windows, numbers in ladder.bounded:
        if size - 1 > numbers:
            yield place, op, *levels[size - 1 - numbers], *NONE, *windows
    for op, operands in ((RATED_UNTIL, size - 1 - NUMBER), (GIVEN, size - 2 - NUMBER)):
        for left in range(1, operands):
            yield place, op, *levels[left], *levels[operands - left], *ladder.rates


def count_of(batches: Sequence[Batch]) -> int:
    """How many candidates the batches hold."""
    return sum((b[3] - b[2]) * (b[5] - b[4]) * (b[7] - b[6]) for b in batches)


@dataclass
class Sketch:
    """Formulas in the first slots, operands first, to be edited or built on."""

    leaves: int  # the slot of the first leaf
    windows: list[int]
    terms: list[CodedTerm] = field(default_factory=list)
    lines: list[list[int]] = field(default_factory=list)  # as the kernels' table of slots has them

    def add(self, term: CodedTerm) -> int:
        operands = [self.add(operand) for operand in term.operands]
        for operand in operands:
            self.lines[operand][-1] = len(self.terms)
        return self.add_over(term, operands or [self.leaves + term.number])

    def add_over(self, term: CodedTerm, operands: Sequence[int]) -> int:
        op, bounds = (SAME, UNBOUNDED) if term.op == LEAF else (term.op, term.number)
        self.terms.append(term)
        self.lines.append([op, operands[0], operands[-1], bounds, term.size, -1])
        return len(self.terms) - 1

    def wrap(self, slot: int, wrappers: Sequence[tuple[int, int]]) -> Slots:
        """Adds the formula of a slot under each operator and window."""
        start = len(self.terms)
        for op, bounds in wrappers:
            self.add_over(apply(op, self.terms[slot], bounds=bounds), [slot])
        return start, len(self.terms)

    def extend(self, windows: Sequence[int]) -> Slots:
        self.windows += windows
        return len(self.windows) - len(windows), len(self.windows)

    def with_replaced(self, slot: int, term: CodedTerm) -> CodedTerm:
        while (parent := self.lines[slot][-1]) >= 0:
            old = self.terms[parent]
            places = self.lines[parent][1 : 1 + len(old.operands)]
            operands = (term if place == slot else self.terms[place] for place in places)
            slot, term = parent, apply(old.op, *operands, bounds=old.number)
        return term


_WRAPPERS = [(op, UNBOUNDED) for op in UNARY]


def edits(
    draft: Sketch, term: CodedTerm, literals: Slots, parts: Slots, ladder: Ladder
) -> Iterator[Batch]:
    """Every formula one step from `term`, where a step may bring in one of `parts`."""
    starts: list[int] = []  # of each subformula's slots
    for slot in range(draft.add(term) + 1):
        left, own = draft.lines[slot][1], (slot, slot + 1)
        starts.append(starts[left] if left < slot else slot)
        wrapped = draft.wrap(slot, _WRAPPERS)
        for replacements in ((starts[slot], slot), parts, wrapped):
            yield slot, SAME, *replacements, *NONE, *PLAIN
        for op in UNARY[1:]:
            yield slot, op, *wrapped, *NONE, *PLAIN
        for op, windows, _ in ladder.bounded:
            yield slot, op, *own, *NONE, *windows
        for op in BINARY:
            yield slot, op, *parts, *own, *PLAIN
            yield slot, op, *literals, *wrapped, *PLAIN  # grows ordered patterns: b to a & F b
            if op > OR:
                yield slot, op, *own, *parts, *PLAIN
        if left < slot:
            yield from _other_operators(draft, slot, literals, ladder)


def _other_operators(draft: Sketch, slot: int, literals: Slots, ladder: Ladder) -> Iterator[Batch]:
    op, left, right, bounds = draft.lines[slot][:4]
    first, second = (left, left + 1), (right, right + 1)
    near = draft.extend(_near(op, bounds, ladder.longest))
    yield slot, op, *first, *(second if op >= AND else NONE), *near
    if op < AND:
        for other in UNARY:
            yield slot, other, *first, *NONE, *PLAIN
        for other, windows, _ in ladder.bounded:
            yield slot, other, *first, *NONE, *windows
        if op in (EVERY, RATED):
            yield slot, RATED, *first, *NONE, *draft.extend(_same_need(bounds, ladder.longest))
        if op == RATED:
            yield slot, GIVEN, *first, *literals, *ladder.rates
        inner, left, right = draft.lines[left][:3]
        if inner < AND:
            return
        first, second = (left, left + 1), (right, right + 1)  # G(c -> a) to G[r](a given c)
    for a, b in ((first, second), (second, first)):
        for other in BINARY:
            yield slot, other, *a, *b, *PLAIN
        for other in (GIVEN, RATED_UNTIL):
            yield slot, other, *a, *b, *ladder.rates


@lru_cache(4096)
def _near(op: int, bounds: int, longest: int) -> list[int]:
    """Windows that differ a little in their ends, their rate, or both."""
    if bounds == UNBOUNDED and op not in (SOME, EVERY):
        return []
    low, high, percent = parts_of(bounds)
    last = min(longest, NO_END) - 1
    sizes = 0, 1, 2, *(min(high, last) >> halvings for halvings in (1, 2, 3, 4))
    steps = [sign * size for size in sizes for sign in (1, -1)]
    ends = [(low, high)]
    if op in (SOME, EVERY, RATED):
        ends += [(low + step, high) for step in steps]
        if high < NO_END:
            ends += [(low + step * moves, high + step) for step in steps for moves in (0, 1)]
    ends = [(a, b) for a, b in dict.fromkeys(ends) if 0 <= a <= min(b, last) and b <= NO_END]
    if not percent:
        return [window(a, b) for a, b in ends]
    # Round rates come first, and so win ties.
    rates = sorted(range(max(percent - 10, 1), min(percent + 10, 99) + 1), key=_digits)
    coarse = [rate for rate in rates if rate % 5 == 0 or rate == percent]
    found = [window(a, b, rate) for rate in coarse for a, b in ends]
    return found + [window(low, high, rate) for rate in rates[len(coarse) - 1 :]]


def _same_need(bounds: int, longest: int) -> list[int]:
    """Other widths, with the roundest rate that asks for as many steps: 17 of 17, 17 of 21."""
    low, high, percent = parts_of(bounds)
    need = -(-(percent or 100) * (high - low + 1) // 100)
    widths = {need * 100 // rate for rate in range(40, 100, 5)}
    widths |= {high - low + 1 + step for step in range(-4, 5)}
    found = []
    for width in sorted(widths):
        if need < width < min(longest, NO_END) - low:
            rates = range((need - 1) * 100 // width + 1, need * 100 // width + 1)
            found.append(
                window(low, low + width - 1, min(rates or [max(rates.stop - 1, 1)], key=_digits))
            )
    return found


def _digits(percent: int) -> tuple[bool, bool]:
    return percent % 10 > 0, percent % 5 > 0


def pairs(draft: Sketch, literal: CodedTerm, literals: Slots, ladder: Ladder) -> Iterator[Batch]:
    """`F(c & φ)` for each literal c, where φ is `literal` under any one operator.

    On long traces each half alone may hold everywhere, so that no edit would lead here.
    """
    place = draft.add(apply(SOME, leaf(0))) - 1
    own = draft.add(literal)
    bounded = [
        (op, bounds) for op, span, _ in ladder.bounded for bounds in ladder.windows[slice(*span)]
    ]
    _, end = draft.wrap(own, _WRAPPERS[1:] + bounded)
    yield place, AND, *literals, own, end, *PLAIN
    yield place + 1, GIVEN, own, own + 1, *literals, *ladder.rates
