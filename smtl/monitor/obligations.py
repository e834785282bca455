"""Spares a rule the work of knowing its operands' values at each step.

`G(a -> F[0,9] b)` only puts `F[0,9] b` under obligation at the steps where `a` is true, and all
that matters is whether one of them fails. So the outer `G`s and `X`s become tests of the past, and
what is left need not be told step by step. The verdict comes at the same row.
"""

from dataclasses import dataclass, replace

from smtl.monitor import primitives as p
from smtl.monitor import terms as t
from smtl.monitor.open_steps import Listener
from smtl.monitor.settling import SETTLED_INLINE, settler
from smtl.monitor.terms import FALSE, TRUE, Machine, Term, TermOp
from smtl.monitor.windows import ENDLESS

_DEEPEST = 60  # so as not to recurse further
_TELLING = Listener(lambda step, verdict: [f"told[{step}] = {verdict}"])
_ALARMED = Listener(lambda _, verdict: ["{v} = True"] * (not verdict), is_by_age=True, alarm=False)


@dataclass(frozen=True)
class _Duty:
    """How a term fares at the steps where it is required."""

    fails: Term  # this row shows it false at one of them
    is_open: Term  # some are not settled
    fails_at_end: Term  # to be read after the last row


def reports(root: Term, last: int, key: int = 0) -> Term:
    """A term that tells the verdicts of `root`: with `last` = 0 the first, under `key`."""
    if last == 0:
        code = "if ({0} or {1}) and {s}: {s} = False; told[{3}] = not {0}"
        rule = Machine(code, start="True", closing="if {s}: told[{3}] = {2}")
        return t.machine(rule, *_decided(root, 0), t.constant(key))
    if not root.is_late:
        return values(t.choice(root, TRUE, FALSE), last)  # Python is quicker at a test than a `not`
    if root.op not in SETTLED_INLINE:
        return values(root, last)
    when = TRUE if last == ENDLESS else t.apply("{0} <= {1}", t.NOW, t.constant(last))
    return settler(root, when, _TELLING, last)[0]


def values(root: Term, last: int, key: int = 0) -> Term:
    """As `reports`, for a term that need not be a truth value."""
    if root.is_late:
        each = f"for u, x in {{0}}:\n    if u <= {last}: told[{key if last == 0 else 'u'}] = x"
        code = "told.update({0})" if last == ENDLESS else each
        return t.machine(Machine(code, closing=code, last=last), root)
    if last == ENDLESS:
        return t.machine(Machine("told = {{now: {0}}}"), root)
    return t.machine(Machine("if now <= {1}: told[now] = {0}"), root, t.constant(last))


def _decided(root: Term, depth: int) -> tuple[Term, Term, Term]:
    """Whether `root` is by now false at step 0, whether it is true, and its value at the end."""
    if root.op is TermOp.NOT:
        return _opposite(_decided(root.args[0], depth))
    if root.is_late and root.op in (TermOp.ALL, TermOp.ANY) and depth < _DEEPEST:
        parts = [_decided(operand, depth + 1) for operand in root.args]
        is_any = root.op is TermOp.ANY
        false, true, at_end = zip(*(map(_opposite, parts) if is_any else parts), strict=True)
        found = t.any_of(*false), t.all_of(*true), t.all_of(*at_end)
        return _opposite(found) if is_any else found
    is_negated = root.op is TermOp.UNTIL and root.args[0] is TRUE  # `F φ` fails as `G !φ`
    duty = _duty(t.negated(root) if is_negated else root, t.FIRST, 0, depth)
    # A rule stops at its first answer. Only a part of one has to remember it.
    failed = p.somewhere(duty.fails, p.EVER) if depth else duty.fails
    passed = t.all_of(t.negated(duty.is_open), t.negated(failed))
    found = failed, passed, t.negated(t.any_of(duty.fails_at_end, failed if depth else FALSE))
    return _opposite(found) if is_negated else found


def _opposite(found: tuple[Term, Term, Term]) -> tuple[Term, Term, Term]:
    return found[1], found[0], t.negated(found[2])


def _duty(term: Term, when: Term, last: int, depth: int) -> _Duty:
    """`term` is required where `when` is true, which is at no step after `last`."""
    if not term.is_late:
        return _Duty(t.all_of(when, t.negated(term)), FALSE, FALSE)
    is_negated = term.op is TermOp.NOT
    inner = term.args[0] if is_negated else term
    if depth < _DEEPEST and inner.op is TermOp.UNTIL and inner.args[0] is TRUE:
        window = inner.data
        if is_negated or (window.low == window.high and not window.is_timed):
            return _passed_on(inner, is_negated, when, last, depth + 1)
    if depth < _DEEPEST and inner.op in (TermOp.ALL, TermOp.ANY):
        parts = [t.negated(part) if is_negated else part for part in inner.args]
        if (inner.op is TermOp.ANY) == is_negated:
            return _together(*(_duty(part, when, last, depth + 1) for part in parts))
        if not parts[0].is_late and len(parts) == 2:
            return _duty(parts[1], t.all_of(when, t.negated(parts[0])), last, depth + 1)
    fails, is_open = settler(term, when, _ALARMED, last)
    return _Duty(fails, is_open, fails)


def _passed_on(somewhere: Term, is_negated: bool, when: Term, last: int, depth: int) -> _Duty:
    """Of a `G` or an `X`, whose operand is required at each step of the window."""
    goal, window = somewhere.args[1], somewhere.data
    back, last = window.mirrored(), min(last + window.steps_ahead, ENDLESS)
    duty = _duty(t.negated(goal) if is_negated else goal, p.somewhere(when, back), last, depth)
    end = window.high if window.is_endless or window.is_timed else window.high - 1
    is_open = p.somewhere(when, replace(back, low=0, high=end))
    is_cut = FALSE if is_negated else p.previous(is_open, FALSE)
    return _together(duty, _Duty(FALSE, is_open, is_cut))


def _together(*duties: _Duty) -> _Duty:
    fields = zip(*((d.fails, d.is_open, d.fails_at_end) for d in duties), strict=True)
    return _Duty(*(t.any_of(*field) for field in fields))
