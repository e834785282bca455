"""Straight-line code for late truth values: untils, and the connectives between them.

Each operator keeps its own open steps. The code that it runs on hearing from an operand is written
into that operand's code, so no news is passed. It takes up only the steps that the operator around
it wants, and while it has none open its operands are not run.
"""

from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain

from smtl.monitor import terms as t
from smtl.monitor.open_steps import Count, Listener, Queue, time_of
from smtl.monitor.terms import FALSE, TRUE, Lines, Machine, Term, TermOp, block
from smtl.monitor.windows import ENDLESS, Quota

SETTLED_INLINE = (TermOp.NOT, TermOp.ALL, TermOp.ANY, TermOp.UNTIL)
_DEEPEST = 6  # the code can double with each level, so those below are a machine of their own


def settler(root: Term, when: Term, listener: Listener, last: int) -> tuple[Term, Term]:
    """Tells the listener the value of `root` at each step where `when` is true, none after `last`.

    Returns whether the listener has raised its alarm, by setting `{v}`, and whether a step is open.
    """
    opening = [] if listener.alarm is None else ["{v} = False"]
    machine, is_open = _Builder().machine(root, when, listener, opening, last)
    return machine, t.term(TermOp.RESULT, machine, data=f"bool({is_open})")


def news_of(root: Term) -> Term:
    """A machine whose result is the news of `root`, as a stream would give it."""
    listener = Listener(lambda step, verdict: [f"{{v}}.append(({step}, {verdict}))"])
    return _Builder().machine(root, None, listener, ["{v} = []"], None)[0]


@dataclass(frozen=True)
class _Code:
    """What an operator and its operands do. In a row they `begin`, may `admit` it, and `step`."""

    admit: Lines = field(default_factory=list)
    step: Lines = field(default_factory=list)
    closing: Lines = field(default_factory=list)
    clear: Lines = field(default_factory=list)
    is_open: str = "False"
    begin: Lines = field(default_factory=list)  # only of one that counts, and so takes every step
    earliest: str = ""  # of a queue by the clock: no step before this time is open


@dataclass(frozen=True)
class _Place:
    """Where an operator stands. `ahead` is how far its steps can be from those of the root.

    A listener that `is_picky` must hear of no step but those that were admitted.
    """

    listener: Listener
    is_picky: bool
    depth: int = 0
    ahead: int = 0
    count: str = ""  # the variable to count its open steps in, if the listener reads that

    @property
    def step(self) -> str:
        return f"u{self.depth}"

    def below(self, listener: Listener, is_picky: bool = False, ahead: int = 0) -> "_Place":
        return _Place(listener, is_picky, self.depth + 1, self.ahead + ahead)


class _Builder:
    """Collects one machine's operands and variables, as it writes the code from the root down."""

    def __init__(self) -> None:
        self.args: dict[Term, int] = {}
        self.starts: list[str] = []
        self.ahead = 0

    def machine(
        self, root: Term, when: Term | None, listener: Listener, opening: Lines, last: int | None
    ) -> tuple[Term, str]:
        code = self._node(root, _Place(listener, is_picky=when is not TRUE))
        wanted = self._arg(when) if when else "now <= {last}"
        admit = code.admit if when is TRUE else block(f"if {wanted}", *code.admit)
        step, closing = [*opening, *code.begin, *admit, *code.step], [*opening, *code.closing]
        description = Machine("\n".join(step), "{v}", closing="\n".join(closing))
        description = replace(description, others=tuple(self.starts), last=last, ahead=self.ahead)
        return t.machine(description, *self.args), code.is_open

    def _arg(self, term: Term) -> str:
        return f"{{{self.args.setdefault(term, len(self.args))}}}"

    def _variable(self, start: str) -> str:
        self.starts.append(start)
        return f"{{q}}_{len(self.starts) - 1}"

    def _node(self, term: Term, place: _Place) -> _Code:
        if term.op is TermOp.NOT:
            return self._node(term.args[0], replace(place, listener=~place.listener))
        if term.op not in SETTLED_INLINE or place.depth >= _DEEPEST:
            return self._joined([term], True, place) if place.is_picky else self._heard(term, place)
        if term.op is not TermOp.UNTIL:
            return self._junction(term, place)
        if not _is_in_order(term, term.data.is_timed, place.depth):
            return self._until_late(term, place)
        return (self._until_timed if term.data.is_timed else self._until_in_steps)(term, place)

    def _heard(self, term: Term, place: _Place) -> _Code:
        """Passes on the news of a stream."""
        self.ahead = max(self.ahead, place.ahead)
        true, false = (place.listener.hear(place.step, verdict) for verdict in (True, False))
        each = _either("verdict", true, false)
        lines = block(f"for {place.step}, verdict in {self._arg(term)}", *each)
        return _Code(step=lines, closing=lines)

    def _junction(self, term: Term, place: _Place) -> _Code:
        """The late operands are asked only about the steps that their own row leaves open."""
        decisive, late = term.op is TermOp.ANY, [x for x in term.args if x.is_late]
        is_paired = len(term.args) == len(late) == 2 and not place.is_picky
        if is_paired and all(_is_in_order(x, False, place.depth + 1) for x in late):
            return self._paired(late, decisive, place)
        if late[1:]:
            code = self._joined(late, decisive, place)
        else:
            code = self._node(late[0], place.below(place.listener, is_picky=True))
        is_decided = self._arg(_at_once(term, decisive, place.depth))
        admit = _either(is_decided, place.listener.hear("now", decisive), code.admit)
        return replace(code, admit=admit)

    def _joined(self, operands: list[Term], decisive: bool, place: _Place) -> _Code:
        """Keeps, for each open step, how many operands it has yet to hear from."""
        unheard = self._variable("dict()")

        def hear(step: str, verdict: bool) -> Lines:
            told = [f"del {unheard}[{step}]", *place.listener.hear(step, verdict)]
            if verdict != decisive and operands[1:]:
                told = _either(f"{unheard}[{step}] > 1", [f"{unheard}[{step}] -= 1"], told)
            return block(f"if {step} in {unheard}", *told)

        parts = _together([self._node(x, place.below(Listener(hear))) for x in operands])
        return _Code(
            admit=[f"{unheard}[now] = {len(operands)}", *parts.admit],
            step=_while_open(unheard, [*parts.begin, *parts.step], parts.clear),
            closing=parts.closing,
            clear=[f"{unheard}.clear()", *parts.clear],
            is_open=unheard,
        )

    def _paired(self, operands: list[Term], decisive: bool, place: _Place) -> _Code:
        """Of two operands that settle in order, the one that is behind decides what is left.

        The open steps are counted back from the latest. A queue takes those that are overtaken.
        """
        recent = Count(self._variable("0"), place.step, place.listener)
        older = Queue(self._variable("deque()"), place.step, place.listener, is_timed=False)
        queueing = Listener(lambda step, _: [f"{older.name}.append({step})"])
        counts = [self._variable("0") for _ in operands]

        def hear(own: str, other: str, age: str, verdict: bool) -> Lines:
            lines = block(f"if {older.name} and {own} > {other}", *older.settle(age, verdict))
            if verdict != decisive:
                both = other if age == "0" else f"({other} if {other} > {age} else {age})"
                return lines + recent.settle(both, verdict)
            overtaken = replace(recent, listener=queueing).settle(own, verdict)
            return lines + overtaken + recent.settle(age, verdict)

        codes = [_Code(begin=[recent.add()], clear=[recent.clear(), older.clear()])]
        for operand, (own, other) in zip(operands, (counts, counts[::-1]), strict=True):
            listener = Listener(partial(hear, own, other), is_by_age=True)
            codes.append(self._node(operand, replace(place.below(listener), count=own)))
        return replace(_together(codes), is_open=f"({recent.name} or {older.name})")

    def _until_in_steps(self, until: Term, place: _Place) -> _Code:
        """Whatever is heard of the goal settles all the steps from some age on."""
        (hold, goal), window = until.args, until.data
        own = self._queue(until, place) if place.is_picky else self._count(place)

        def hear(age: str, verdict: bool) -> Lines:
            offset = window.low if verdict else window.high
            own_age = str(offset) if age == "0" else f"{age} + {offset}"
            return [] if offset == ENDLESS else own.settle(own_age, verdict)

        operand = _Code()
        if isinstance(window, Quota):
            met, missed = (f"now - {self._arg(mark)} + {window.low}" for mark in until.args)
            step = own.settle(met, True) + own.settle(missed, False)
        elif goal.is_late:
            operand = self._node(goal, place.below(Listener(hear, is_by_age=True)))
            step = operand.begin + operand.step
        else:
            step = _either(self._arg(goal), hear("0", True), hear("0", False))
            step += self._unless(hold, own.settle("0", False))
        if isinstance(own, Queue):
            return _queued(until, own, step, operand)
        closing, clear = operand.closing + own.settle("0", False), [own.clear(), *operand.clear]
        return _Code([], step, closing, clear, own.name, begin=[own.add()])

    def _until_timed(self, until: Term, place: _Place) -> _Code:
        """By the clock, with a goal whose steps settle oldest first."""
        (hold, goal), window, own = until.args, until.data, self._queue(until, place)
        low, high = window.spans

        def expire(time: str) -> Lines:
            """Steps may share a time, so only the step after a window shows that it is over."""
            lines = own.settle_while(f"{time} - {own.position} > {high}", False)
            return [] if window.is_endless else lines

        def hear(step: str, verdict: bool) -> Lines:
            reached = own.settle_while(f"{own.oldest} <= {step}", True)
            return expire(time_of(step)) + reached if verdict else []

        if goal.is_late:
            operand = self._node(goal, place.below(Listener(hear)))
            step = operand.admit + operand.step + expire(operand.earliest)
        else:
            operand, started = _Code(), f"tick - {own.position} >= {low}" if low else ""
            step = expire("tick") + block(f"if {self._arg(goal)}", *own.settle_while(started, True))
            step += self._unless(hold, own.settle_while("", False))
        return _queued(until, own, step, operand)

    def _until_late(self, until: Term, place: _Place) -> _Code:
        """For a goal whose steps settle in any order.

        The queue has the steps whose window is still running. One that has to wait for a goal after
        its window has closed is handed to a `ClosedWindows`, which is slower.
        """
        (hold, goal), window, own = until.args, until.data, self._queue(until, place)
        unheard, closed = self._variable("dict()"), self._variable("ClosedWindows()")
        step, position = place.step, "tick" if window.is_timed else "now"

        def hear(found: str, verdict: bool) -> Lines:
            at = f"at{place.depth}"
            started = f"{at} - {own.position} >= {window.spans[0]}"
            reached = own.settle_while(started if window.low else f"{own.oldest} <= {found}", True)
            told = place.listener.hear(step, verdict) or ["pass"]
            told = block(f"for {step} in {closed}.settled_by(({at}, {found}), {verdict})", *told)
            lines = [f"{at} = {unheard}.pop({found})", *(reached if verdict else [])]
            lines += block(f"if {found} <= {closed}.latest", *told)
            return block(f"if {found} in {unheard}", *lines)

        def close(condition: str, end: str) -> Lines:
            start = f"{time_of(step) if window.is_timed else step} + {window.low}"
            waits = f"{closed}.waits({step}, {unheard}, ({start}, {step}), ({position}, {end}))"
            missed = place.listener.hear(step, False)
            return own.remove_while(condition, _either(waits, [], missed))

        operand = self._node(goal, place.below(Listener(hear), ahead=window.steps_ahead))
        may_hold = self._arg(t.negated(_at_once(goal, False, place.depth + 1)))
        asking = [f"{unheard}[now] = {position}", *operand.admit]
        lines = [*operand.begin, *block(f"if {own.name} and {may_hold}", *asking), *operand.step]
        if window.is_timed and not window.is_endless:
            lines = close(f"tick - {own.position} > {window.spans[1]}", "now - 1") + lines
        elif not window.is_endless:
            lines += close(f"now - {own.position} >= {window.high}", "now")
        lines += self._unless(hold, close("", "now"))
        forget = [f"{unheard}.clear()", f"if {closed}.latest >= 0: {closed} = ClosedWindows()"]
        operand = replace(operand, clear=forget + operand.clear)
        return _queued(until, own, lines, operand, f"({own.name} or {closed}.windows)")

    def _count(self, place: _Place) -> Count:
        return Count(place.count or self._variable("0"), place.step, place.listener)

    def _queue(self, until: Term, place: _Place) -> Queue:
        return Queue(self._variable("deque()"), place.step, place.listener, until.data.is_timed)

    def _unless(self, hold: Term, lines: Lines) -> Lines:
        return [] if hold is TRUE else block(f"if not {self._arg(hold)}", *lines)


def _is_in_order(term: Term, is_timed: bool, depth: int) -> bool:
    """Whether its steps settle oldest first, and its windows are all of this one measure."""
    if not term.is_late or term.op is TermOp.NOT:
        return not term.is_late or _is_in_order(term.args[0], is_timed, depth)
    if term.op is not TermOp.UNTIL or term.data.is_timed != is_timed or depth >= _DEEPEST:
        return False
    hold, goal = term.args
    may_be_empty = is_timed and term.data.low  # and then it is settled before earlier goals are
    return not goal.is_late or (
        hold is TRUE and not may_be_empty and _is_in_order(goal, is_timed, depth + 1)
    )


def _at_once(term: Term, verdict: bool, depth: int) -> Term:
    """True at some of the steps whose own row gives `term` this verdict, and at no others."""
    if not term.is_late:
        return term if verdict else t.negated(term)
    if term.op is TermOp.NOT:
        return _at_once(term.args[0], not verdict, depth)
    if term.op not in SETTLED_INLINE or isinstance(term.data, Quota) or depth >= _DEEPEST:
        return FALSE
    parts = [_at_once(operand, verdict, depth + 1) for operand in term.args]
    if term.op is not TermOp.UNTIL:
        return t.any_of(*parts) if (term.op is TermOp.ANY) == verdict else t.all_of(*parts)
    hold, goal = parts[0], t.constant(not verdict) if term.data.low else parts[1]
    return goal if verdict else t.all_of(hold, goal)


def _queued(until: Term, own: Queue, step: Lines, operand: _Code, is_open: str = "") -> _Code:
    """The code of an until that keeps its steps in a queue, around that of one `step`."""
    window, alarm, admit = until.data, own.listener.alarm, [own.add()]
    is_plain = not (window.low or isinstance(window, Quota) or until.args[1].is_late)
    if is_plain and (alarm is False or (alarm and window.is_endless)):
        admit = block(f"if not {own.name}", *admit)  # the oldest will be the first to raise it
    return _Code(
        admit,
        _while_open(is_open or own.name, step, operand.clear),
        closing=operand.closing + own.settle_while("", False),
        clear=[own.clear(), *operand.clear],
        is_open=is_open or own.name,
        earliest=f"({own.position} if {own.name} else tick)",
    )


def _while_open(is_open: str, lines: Lines, forget: Lines) -> Lines:
    """With nothing open the state is a fresh one's, so that monitors which differed agree again."""
    return block(f"if {is_open}", *lines, *block(f"if not {is_open}", *forget))


def _either(condition: str, met: Lines, otherwise: Lines) -> Lines:
    return block(f"if {condition}", *(met or ["pass"])) + block("else", *otherwise)


def _together(parts: list[_Code]) -> _Code:
    lists = zip(*((x.admit, x.step, x.closing, x.clear, x.begin) for x in parts), strict=True)
    admit, step, closing, clear, begin = (list(chain(*each)) for each in lists)
    return _Code(admit, step, closing, clear, begin=begin)
