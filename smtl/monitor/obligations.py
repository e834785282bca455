"""Turns the commonest formulas about the future into straight-line code, with no streams.

`G(a -> F[0,9] b)` need not know its operand's value at each step. It is enough to queue the steps
where `a` put `F[0,9] b` under obligation, and to notice when one runs out. The verdict comes at the
same row as it would from streams, which take over where steps can settle in any order, as under a
past operator.
"""

from dataclasses import dataclass, replace

from smtl.monitor import primitives as p
from smtl.monitor import terms as t
from smtl.monitor.queues import Context, context_of, queued
from smtl.monitor.terms import FALSE, TRUE, Machine, Term, TermOp
from smtl.monitor.windows import ENDLESS

_DEEPEST = 60  # below this, streams are used, so as not to recurse further


@dataclass(frozen=True)
class _Duty:
    """How a term fares at the steps where it is required."""

    fails: Term  # this row shows it false at one of them
    is_open: Term  # some are not settled
    fails_at_end: Term  # to be read after the last row


def reports(root: Term, last: int, key: int = 0) -> Term:
    """A term that tells the values of `root`: with `last` = 0 the first, under `key`, else all."""
    if last == 0 and (found := _decided(root, 0)):
        code = "if {s} and ({0} or {1}): {s} = False; told[{3}] = not {0}"
        rule = Machine(code, start="True", closing="if {s}: told[{3}] = {2}")
        return t.machine(rule, *found, t.constant(key))
    is_each = last == ENDLESS and root.is_late
    if is_each and (each := queued(context_of(root), _told, "told[now] = {4}")):
        return each[0]
    return values(root, last, key)


def values(root: Term, last: int, key: int | None = None) -> Term:
    """As `reports`, for a term that need not be a truth value."""
    if root.is_late:
        return t.term(TermOp.REPORT, root, data=(last, key if last == 0 else None))
    if last == ENDLESS:
        return t.machine(Machine("told[now] = {0}"), root)
    return t.machine(Machine("if now <= {1}: told[now] = {0}"), root, t.constant(last))


def _decided(root: Term, depth: int) -> tuple[Term, Term, Term] | None:
    """Whether `root` is by now false at step 0, whether it is true, and its value at the end."""
    for is_negated in (False, True):
        if duty := _duty(t.negated(root) if is_negated else root, t.FIRST, depth):
            # A rule stops at its first answer. Only a part of one has to remember it.
            failed = p.somewhere(duty.fails, p.EVER) if depth else duty.fails
            passed = t.all_of(t.negated(duty.is_open), t.negated(failed))
            in_the_end = t.negated(t.any_of(duty.fails_at_end, failed if depth else FALSE))
            found = failed, passed, in_the_end
            return _opposite(found) if is_negated else found
    if root.op not in (TermOp.NOT, TermOp.ALL, TermOp.ANY) or depth > _DEEPEST:
        return None
    parts = []
    for operand in root.args:
        if not (part := _decided(operand, depth + 1)):
            return None
        parts.append(part if root.op is TermOp.ALL else _opposite(part))
    false, true, at_end = zip(*parts, strict=True)
    found = t.any_of(*false), t.all_of(*true), t.all_of(*at_end)
    return _opposite(found) if root.op is TermOp.ANY else found


def _opposite(found: tuple[Term, Term, Term]) -> tuple[Term, Term, Term]:
    return found[1], found[0], t.negated(found[2])


def _duty(term: Term, when: Term, depth: int) -> _Duty | None:
    if not term.is_late:
        return _Duty(t.all_of(when, t.negated(term)), FALSE, FALSE)
    if depth > _DEEPEST:
        return None
    is_negated = term.op is TermOp.NOT
    inner = term.args[0] if is_negated else term
    if inner.op is TermOp.UNTIL:
        return _until_duty(inner, is_negated, when, depth)
    if inner.op not in (TermOp.ALL, TermOp.ANY):
        return None
    parts = [t.negated(part) if is_negated else part for part in inner.args]
    if (inner.op is TermOp.ANY) != is_negated:
        if parts[0].is_late:
            return _queued(Context(inner, is_negated, when, FALSE))
        return _duty(t.any_of(*parts[1:]), t.all_of(when, t.negated(parts[0])), depth + 1)
    duties = []
    for part in parts:
        if not (duty := _duty(part, when, depth + 1)):
            return None
        duties.append(duty)
    return _together(*duties)


def _together(*duties: _Duty) -> _Duty:
    fields = zip(*((d.fails, d.is_open, d.fails_at_end) for d in duties), strict=True)
    return _Duty(*(t.any_of(*field) for field in fields))


def _until_duty(until: Term, is_negated: bool, when: Term, depth: int) -> _Duty | None:
    (_, hold, goal), window = until.args, until.data
    is_one_step = window.low == window.high and not window.is_timed
    if hold is TRUE and (is_negated or is_one_step):  # the duty passes to each step of the window
        back = window.mirrored()
        is_due = p.somewhere(when, back)
        if not (duty := _duty(t.negated(goal) if is_negated else goal, is_due, depth + 1)):
            return None
        end = ENDLESS if window.is_endless else window.high - 1
        is_open = p.somewhere(when, replace(back, low=0, high=end))
        is_cut = FALSE if is_negated else p.previous(is_open, FALSE)
        return _together(duty, _Duty(FALSE, is_open, is_cut))
    return _queued(Context(until, is_negated, when, FALSE))


def _queued(context: Context) -> _Duty | None:
    found = queued(context, lambda step, verdict: step if verdict else f"{step}; {{v}} = True")
    return _Duty(*found, found[0]) if found else None


def _told(step: str, verdict: bool) -> str:
    return f"told[{step}] = {verdict}"
