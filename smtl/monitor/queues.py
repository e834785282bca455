"""Straight-line code for untils whose steps settle oldest first, each with a queue of open steps.

That is so for an until over operands that are not late, and then for an `F` or `G` over such a
one, and so on outward. What an inner queue settles is handed straight to the one around it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from smtl.monitor import primitives as p
from smtl.monitor import terms as t
from smtl.monitor.terms import FALSE, TRUE, Machine, Term, TermOp, indented
from smtl.monitor.windows import Quota, TickWindow

_MOST_LEVELS = 5  # the code can double with each


# The code to run for a step, from the code for its number and its verdict.
Settle = Callable[[str, bool], str]


@dataclass(frozen=True)
class Context:
    """A term that is `core`, or its negation, where `when` is true, and elsewhere `otherwise`."""

    core: Term
    is_negated: bool
    when: Term
    otherwise: Term


def context_of(term: Term) -> Context:
    """Takes from a late term its negations, and the operands that are not late."""
    when, otherwise, is_negated = TRUE, FALSE, False
    while term.op is TermOp.NOT or (
        term.op in (TermOp.ALL, TermOp.ANY) and not term.args[0].is_late
    ):
        if term.op is TermOp.NOT:
            term, is_negated = term.args[0], not is_negated
            continue
        is_any, (present, *late) = term.op is TermOp.ANY, term.args
        otherwise = t.choice(when, t.constant(is_any != is_negated), otherwise)
        when = t.all_of(when, t.negated(present) if is_any else present)
        term = (t.any_of if is_any else t.all_of)(*late)
    return Context(term, is_negated, when, otherwise)


def queued(context: Context, settle: Settle, otherwise: str = "pass") -> tuple[Term, Term] | None:
    """Terms that settle each step where the context's `when` is true, if queues can.

    The first is whether the code of `settle` has set `{v}`, the second whether a step is open. At
    other steps the code `otherwise` is run, in which {4} is the context's `otherwise`.
    """
    if context.core.op in (TermOp.ALL, TermOp.ANY):
        return _joined(context, settle, otherwise)
    queue = _queue_of(context, settle, otherwise)
    return (queue, t.term(TermOp.PENDING, queue)) if queue else None


def _joined(context: Context, settle: Settle, otherwise: str) -> tuple[Term, Term] | None:
    """A queue for each operand, and a tally of how many each open step has yet to hear from."""
    core, when = context.core, context.when
    decisive = core.op is TermOp.ANY
    code = f"if {{3}}: {{s}}[now] = {len(core.args)}\nelse: {otherwise}"
    own = t.constant(context), t.constant(settle("", False)), FALSE  # so that no other shares it
    tally = t.machine(Machine(code, start="dict()"), *own, when, context.otherwise)

    def tallied(step: str, verdict: bool) -> str:
        told = settle("step", verdict != context.is_negated)
        if verdict == decisive:
            return f"if {{5}}.pop(step := {step}, 0): {told}"
        left = f"left = {{5}}.pop(step := {step}, 0)"
        return f"{left}\nif left > 1: {{5}}[step] = left - 1\nelif left: {told}"

    queues = []
    for part in map(context_of, core.args):
        queue = _queue_of(replace(part, when=when), tallied, "pass", tally)
        if not queue or part.when is not TRUE:
            return None
        queues.append(queue)
    return t.any_of(*queues), t.apply("len({0}) > 0", tally, *queues)


def _queue_of(context: Context, settle: Settle, otherwise: str, tally: Term = FALSE) -> Term | None:
    if not (levels := _levels(context)):
        return None
    window, (_, hold, goal) = context.core.data, levels[-1].core.args
    # If nothing is done on a pass, and the oldest step is the first to fail, it stands for all.
    is_until = len(levels) == 1 and not isinstance(window, Quota) and not window.low
    keeps_one = is_until and not settle("", True) and (window.is_endless or not context.is_negated)
    code = _Code(levels, settle)
    lines = [
        "{v} = False",
        f"if {{3}}{' and not {q}' * keeps_one}: {{q}}.append({{0}})",
        f"else: {otherwise}",
        *code.step(),
    ]
    description = Machine("\n".join(lines), "{v}", closing=code.closing(), queues=len(levels))
    given = context.when, context.otherwise, tally, *(level.when for level in levels[1:])
    return t.machine(description, p.position(window), hold, goal, *given)


def _levels(outermost: Context) -> list[Context] | None:
    levels = [outermost]
    while len(levels) <= _MOST_LEVELS and (until := levels[-1].core).op is TermOp.UNTIL:
        (_, hold, goal), window = until.args, until.data
        if window.is_timed != outermost.core.data.is_timed:
            return None
        if not (hold.is_late or goal.is_late):
            return levels
        if hold is not TRUE:
            return None
        inner = context_of(goal)
        # Steps that the present settles would overtake the others, unless they settle nothing.
        if inner.when is not TRUE and not (window.is_endless and inner.otherwise is FALSE):
            return None
        levels.append(inner)
    return None


@dataclass(frozen=True)
class _Code:
    """{0} is the step's position, and {5 + i} level i's `when`.

    In the innermost until {1} must hold, and {2} is the goal. For a quota, the windows that start
    up to step {1} have met it, and those that start up to step {2} cannot.
    """

    levels: Sequence[Context]
    settle: Settle

    def step(self) -> list[str]:
        inmost = len(self.levels) - 1
        lines = [
            f"if {_queue(i - 1)} and {{{5 + i}}}: {_queue(i)}.append({{0}})"
            for i in range(1, inmost + 1)
        ]
        lines += [f"if {_queue(inmost)}:", *indented(self._inmost(inmost))]
        for i in reversed(range(inmost)):
            lines += self._expired(i, f"({_queue(i + 1)}[0] if {_queue(i + 1)} else {{0}} + 1)")
        return lines

    def closing(self) -> str:
        levels = reversed(range(len(self.levels)))
        return "\n".join(["{v} = False", *(x for i in levels for x in self._settled(i, "", False))])

    def _inmost(self, level: int) -> list[str]:
        window = self._window(level)
        if isinstance(window, Quota):
            met, missed = (self._started(level, mark) for mark in ("{1}", "{2}"))
            return self._settled(level, met, True) + self._settled(level, missed, False)
        due = self._started(level, "{0}") if window.low else ""
        lines = ["if {2}:", *indented(self._settled(level, due, True))]
        lines += ["if not {1}:", *indented(self._settled(level, "", False))]
        if window.is_timed:  # only the step after a window shows that it is over
            return self._expired(level, "{0}") + lines
        return lines + self._expired(level, "{0} + 1")

    def _started(self, level: int, position: str) -> str:
        """Whether the oldest step's window has started by this position."""
        low = self._window(level).low
        return f"{_queue(level)}[0]{f' + {low}' * bool(low)} <= {position}"

    def _window(self, level: int) -> TickWindow:
        return self.levels[level].core.data

    def _expired(self, level: int, unheard: str) -> list[str]:
        """The steps whose window ends before this position are false."""
        window = self._window(level)
        condition = f"{_queue(level)}[0] + {window.high} < {unheard}"
        return [] if window.is_endless else self._settled(level, condition, False)

    def _settled(self, level: int, condition: str, verdict: bool) -> list[str]:
        oldest, own = f"{_queue(level)}.popleft()", f"u{level}"
        verdict = verdict != self.levels[level].is_negated
        if level == 0:
            mask = " & STEP_MASK" * self._window(0).is_timed
            body = [self.settle(oldest + mask, verdict)]
        elif not verdict:
            body = [oldest]
        else:
            body = [f"{own} = {oldest}", *self._expired(level - 1, own)]
            body += self._settled(level - 1, self._started(level - 1, own), True)
        return [f"while {' and '.join(filter(None, [_queue(level), condition]))}:", *indented(body)]


def _queue(level: int) -> str:
    return "{q}" + "q" * level
