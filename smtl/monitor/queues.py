"""Straight-line code for untils whose steps settle oldest first, each with a queue of open steps.

That is so for an until over operands that are not late, and then for an `F` or `G` over such a
one, and so on outward. What an inner queue settles is handed straight to the one around it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from smtl.monitor import primitives as p
from smtl.monitor import terms as t
from smtl.monitor.terms import FALSE, TRUE, Machine, Op, Term, indented
from smtl.monitor.windows import Window

_MOST_LEVELS = 5  # the code can double with each


@dataclass(frozen=True)
class Context:
    """A term that is `until`, or its negation, where `when` is true, and elsewhere `otherwise`."""

    until: Term
    is_negated: bool
    when: Term
    otherwise: Term


def context_of(term: Term) -> Context | None:
    """For a late term, if it is one until under connectives."""
    when, otherwise, is_negated = TRUE, FALSE, False
    while term.op in (Op.NOT, Op.ALL, Op.ANY):
        if term.op is Op.NOT:
            is_negated = not is_negated
        elif len(term.args) > 2 or term.args[0].is_late:
            return None
        else:
            decides = term.args[0] if term.op is Op.ANY else t.negated(term.args[0])
            otherwise = t.choice(when, t.constant((term.op is Op.ANY) != is_negated), otherwise)
            when = t.all_of(when, t.negated(decides))
        term = term.args[-1]
    return Context(term, is_negated, when, otherwise) if term.op is Op.UNTIL else None


def queued(
    outermost: Context, settle: Callable[[str, bool], str], opening: str, result: str = "None"
) -> Term | None:
    """A machine that runs `settle(code for a position, verdict)` for each step that it is given.

    `opening` queues the present step, which is at {0}: {3} is `when`, and {4} `otherwise`.
    """
    if not (levels := _levels(outermost)):
        return None
    code = _Code(levels, settle)
    lines = [opening, *code.step()]
    description = Machine("\n".join(lines), result, closing=code.closing(), queues=len(levels))
    _, hold, goal = levels[-1].until.args
    whens = outermost.when, outermost.otherwise, *(level.when for level in levels[1:])
    return t.machine(description, p.position(outermost.until.data), hold, goal, *whens)


def _levels(outermost: Context) -> list[Context] | None:
    levels = [outermost]
    while len(levels) <= _MOST_LEVELS:
        (_, hold, goal), window = levels[-1].until.args, levels[-1].until.data
        if not (hold.is_late or goal.is_late):
            return levels
        if hold is not TRUE or not (inner := context_of(goal)):
            return None
        # Steps that the present settles would overtake the others, unless they settle nothing.
        is_in_order = inner.when is TRUE or (window.is_endless and inner.otherwise is FALSE)
        if not is_in_order or inner.until.data.is_timed != window.is_timed:
            return None
        levels.append(inner)
    return None


@dataclass(frozen=True)
class _Code:
    """{1} must hold in the innermost until, {2} is its goal, and {4 + i} is level i's `when`."""

    levels: Sequence[Context]
    settle: Callable[[str, bool], str]

    def step(self) -> list[str]:
        inmost = len(self.levels) - 1
        lines = [
            f"if {_queue(i - 1)} and {{{4 + i}}}: {_queue(i)}.append({{0}})"
            for i in range(1, inmost + 1)
        ]
        window = self._window(inmost)
        due = f"{_queue(inmost)}[0] + {window.low} <= {{0}}" if window.low else ""
        inner = ["if {2}:", *indented(self._settled(inmost, due, True))]
        inner += ["if not {1}:", *indented(self._settled(inmost, "", False))]
        if window.is_timed:  # only the step after a window shows that it is over
            inner = self._expired(inmost, "{0}") + inner
        else:
            inner += self._expired(inmost, "{0} + 1")
        lines += [f"if {_queue(inmost)}:", *indented(inner)]
        for i in reversed(range(inmost)):
            lines += self._expired(i, f"({_queue(i + 1)}[0] if {_queue(i + 1)} else {{0}} + 1)")
        return lines

    def closing(self) -> str:
        levels = reversed(range(len(self.levels)))
        return "\n".join(["{v} = False", *(x for i in levels for x in self._settled(i, "", False))])

    def _window(self, level: int) -> Window:
        return self.levels[level].until.data

    def _expired(self, level: int, unheard: str) -> list[str]:
        """The steps whose window ends before this position are false."""
        window = self._window(level)
        condition = f"{_queue(level)}[0] + {window.high} < {unheard}"
        return [] if window.is_endless else self._settled(level, condition, False)

    def _settled(self, level: int, condition: str, verdict: bool) -> list[str]:
        oldest, own = f"{_queue(level)}.popleft()", f"u{level}"
        verdict = verdict != self.levels[level].is_negated
        if level == 0:
            body = [self.settle(oldest, verdict)]
        elif not verdict:
            body = [oldest]
        else:
            reached = f"{_queue(level - 1)}[0] + {self._window(level - 1).low} <= {own}"
            body = [f"{own} = {oldest}", *self._expired(level - 1, own)]
            body += self._settled(level - 1, reached, True)
        return [f"while {' and '.join(filter(None, [_queue(level), condition]))}:", *indented(body)]


def _queue(level: int) -> str:
    return "{q}" + "q" * level
