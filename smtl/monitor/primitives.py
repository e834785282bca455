"""The few ways to look along a trace, from which every operator and function is made.

Each gives a machine where it looks back over operands that are not late, and otherwise a late term.
"""

import operator
from collections.abc import Hashable
from fractions import Fraction
from math import inf
from typing import Any

from smtl.monitor import terms as t
from smtl.monitor.streams import folds
from smtl.monitor.streams.rates import RatedUntil, Score
from smtl.monitor.streams.reaching import AtEvent, Once, UntilStream
from smtl.monitor.streams.simple import Final, Following, Previous
from smtl.monitor.streams.sliding import Ahead, Behind, Sliding
from smtl.monitor.terms import FALSE, TRUE, Machine, Maker, Term, TermOp
from smtl.monitor.windows import ENDLESS, FIRST_TICK, Quota, TickWindow

EVER = TickWindow(is_past=True)

# In these, {0} is the step's position and {1} and {2} are the window's ends. {s} is the position of
# the latest goal, or {5} for none, and {q} has the goals that are not yet in the window.
_SINCE = """\
if {4}: {s} = {0}
elif not {3}: {s} = {5}"""
_SINCE_LATER = """\
if not {3}: {s} = {5}; {q}.clear()
if {4}: {q}.append({0})
while {q} and {0} - {q}[0] >= {1}: {s} = {q}.popleft()"""
_COUNT = """\
if {3}: {q}.append({0})
while {q} and {0} - {q}[0] > {2}: {q}.popleft()"""
_GREATEST = """\
while {q} and {q}[-1][0] <= {3}: {q}.pop()
{q}.append(({3}, {0}))
while {0} - {q}[0][1] > {2}: {q}.popleft()"""


def position(window: TickWindow) -> Term:
    """Where the present step is, by the window's measure: on the clock, or in steps."""
    return t.TICK if window.is_timed else t.NOW


def in_window(description: Machine, window: TickWindow, *args: Term) -> Term:
    """A machine that is given the position and the window's ends before its own arguments."""
    return t.machine(description, position(window), *map(t.constant, window.spans), *args)


def previous(value: Term, at_first: Term) -> Term:
    """The value one step earlier, or `at_first` where there is no such step."""
    if value is at_first:
        return value
    if value.is_late:
        return _stream(Previous, [value], at_first.data)
    return t.term(TermOp.PREVIOUS, value, at_first)


def following(value: Term, at_last: Term) -> Term:
    """The value one step later, or `at_last` where there is no such step."""
    return _stream(Following, [value], at_last.data)


def final(value: Term) -> Term:
    """The value at the trace's last step."""
    return value if value.op is TermOp.CONSTANT else _stream(Final, [value])


def at_event(value: Term, event: Term, otherwise: Term, is_past: bool) -> Term:
    """The value at the nearest step, this one included, that has the event, or else a constant."""
    if value is otherwise:
        return value
    if is_past and not (value.is_late or event.is_late):
        return t.machine(
            Machine("if {1}: {s} = {0}", start="{2}", rests=((1, False),)), value, event, otherwise
        )
    return _stream(AtEvent, [event, value], otherwise.data, is_past)


def somewhere(goal: Term, window: TickWindow) -> Term:
    """Whether `goal` holds at some step of the window."""
    return until(TRUE, goal, window)


def until(hold: Term, goal: Term, window: TickWindow) -> Term:
    """Whether the window has a goal, with `hold` true at each step on the way to it."""
    if window == TickWindow(0, 0, window.is_past):
        return goal
    if not (window.is_past or hold.is_late):
        return t.term(TermOp.UNTIL, hold, goal, data=window)
    if hold is TRUE and goal.is_late:
        return _stream(Once, [position(window), goal], window)
    if hold.is_late or goal.is_late:
        return _late_until(hold, goal, window)
    if goal is FALSE:
        return FALSE
    if hold is TRUE and window == TickWindow(1, 1, is_past=True):
        return previous(goal, FALSE)
    if window.is_endless and not window.low:
        if hold is TRUE and goal in (TRUE, t.FIRST):
            return TRUE
        ever = Machine("{s} = {1} or {s} and {0}", start="False", rests=((0, True), (1, False)))
        return t.machine(ever, hold, goal)
    code = _SINCE_LATER if window.low else _SINCE
    tidying = "if {0} - {s} > {2}: {s} = {5}"
    since = Machine(code, "{0} - {s} <= {2}", "{5}", tidying=tidying, rests=((3, True), (4, False)))
    never = -inf if window.is_timed else -1 - window.high
    return in_window(since, window, hold, goal, t.constant(never))


def _late_until(hold: Term, goal: Term, window: TickWindow) -> Term:
    """An until of these, from simpler operators, which give each verdict at the same row."""
    in_time = somewhere(goal, window)
    if window.low:
        onward = until(hold, goal, window.from_now())
        leads_on = t.all_of(hold, somewhere(onward, TickWindow(1, 1, window.is_past)))
        return t.all_of(in_time, t.negated(somewhere(t.negated(leads_on), window.approach())))
    if not (goal.is_late or window.is_past):
        breaks = until(t.negated(goal), t.negated(t.any_of(goal, hold)), window)
        return t.all_of(in_time, t.negated(breaks))
    if window.is_endless:
        return _stream(UntilStream, [goal, hold], False, window.is_past)
    onward = _stream(UntilStream, [goal, hold, in_time], False, window.is_past, window.steps_ahead)
    return t.all_of(in_time, onward)


def count(event: Term, window: TickWindow) -> Term:
    """The number of steps of the window that have the event."""
    if not window.is_past or event.is_late:
        return slid(Maker(folds.Running, (operator.add, 0)), window, event)
    if window.low:
        near, far = (count(event, part) for part in (window.approach(), window.from_now()))
        return t.apply("{0} - {1}", far, near) if window.low <= window.high else t.ZERO
    if window.is_endless:
        return t.machine(Machine("if {0}: {s} += 1", start="0", rests=((0, False),)), event)
    return in_window(Machine(_COUNT, "len({q})", rests=((3, False),)), window, event)


def scores(weighted: list[tuple[Term, int]], window: TickWindow, least: int) -> Term:
    """Whether the weights of the events in a window of steps come to `least`.

    It answers as soon as the steps that are left cannot change that.
    """
    events, weights = zip(*weighted, strict=True)
    if window.is_endless and not window.is_past and min(weights) < 0 < max(weights):
        return _final_score(weighted, window.low, least)
    if not window.is_past or any(event.is_late for event in events):
        width = window.high - window.low + 1
        if window.is_past or weights != (1,) or events[0].is_late or not 0 < least <= width:
            return _stream(Score, list(events), weights, *window.offsets, least)
        enough = _nth_latest(events[0], least)
        too_many = _nth_latest(t.negated(events[0]), width - least + 1)
        # The windows that start up to these steps have met the quota, and have missed it.
        marks = enough, t.constant(-1) if window.is_endless else too_many
        return t.term(TermOp.UNTIL, *marks, data=Quota(window.low, window.high))
    parts = [t.apply("{0} * {1}", count(x, window), t.constant(k)) for x, k in weighted]
    total = t.apply("{0} + {1}", *parts) if parts[1:] else parts[0]
    return t.apply("{0} >= {1}", total, t.constant(least))


def _final_score(weighted: list[tuple[Term, int]], low: int, least: int) -> Term:
    """With endless steps to gain and to lose by, only the end of the trace settles a score.

    `{s}` has each step's score. Those that lie in every window that is wanted share one entry.
    """
    counting, on_news = [], []
    for place, (event, weight) in enumerate(weighted):
        step, edge = "u" if event.is_late else "now", f"{{last}} + {low}"
        added = f"{{s}}[{step} if {step} < {edge} else {edge}] += {weight}"
        if event.is_late:
            on_news.append(f"for u, is_true in {{{place}}}:\n    if is_true: {added}")
        else:
            counting.append(f"if {{{place}}}: {added}")
    told = f"{{v}} = final_scores({{s}}, min(now, {{last}}), {low}, {least})"
    code, closing = "\n".join([*counting, *on_news, "{v} = ()"]), "\n".join([*on_news, told])
    description = Machine(code, "{v}", "defaultdict(int)", closing, ahead=ENDLESS, is_late=True)
    return t.machine(description, *(event for event, _ in weighted))


def _nth_latest(event: Term, count: int) -> Term:
    """The step of the event that has `count` - 1 after it, or else -1."""
    code = "if {0}:\n    {q}.append(now)\n    if len({q}) == {1}: {s} = {q}.popleft()"
    return t.machine(Machine(code, start="-1"), event, t.constant(count))


def total(number: Term, window: TickWindow) -> Term:
    """The sum over the window."""
    if window == EVER and not number.is_late:
        return t.machine(Machine("{s} += {0}", start="0.0", rests=((0, 0.0),)), number)
    return slid(Maker(folds.Running, (operator.add, 0.0)), window, number)


def greatest(number: Term, window: TickWindow) -> Term:
    """Minus infinity for an empty window."""
    if window.is_past and not window.low and not number.is_late:
        if window.is_endless:
            return t.machine(
                Machine("if {0} > {s}: {s} = {0}", start="-inf", rests=((0, -inf),)), number
            )
        return in_window(Machine(_GREATEST, "{q}[0][0]"), window, number)
    if _is_delayed(window, number):
        return _delayed(greatest(number, window.at_once()), window)
    return slid(Maker(folds.Running, (max, -inf)), window, number)


def least(number: Term, window: TickWindow) -> Term:
    """The minimum over the window."""
    return opposite(greatest(opposite(number), window))


def opposite(number: Term) -> Term:
    """`-number`, in which two minuses cancel."""
    if number.op is TermOp.APPLY and number.data[0] == "-{0}":
        return number.args[0]
    return t.apply("-{0}", number)


def lower(a: Term, b: Term) -> Term:
    """Of two numbers that are not NaN."""
    return a if a is b else t.apply("{0} if {0} < {1} else {1}", a, b)


def until_margin(hold: Term, goal: Term, window: TickWindow) -> Term:
    """The best, over the window, of the least of `goal` there and `hold` on the way."""
    if window.is_past and not (window.low or hold.is_late or goal.is_late):
        code = "if {0} < {s}: {s} = {0}\nif {1} > {s}: {s} = {1}"
        best = t.machine(Machine(code, start="-inf"), hold, goal)
        return best if window.is_endless else lower(best, greatest(goal, window))
    if _is_delayed(window, hold, goal):
        best = _delayed(until_margin(hold, goal, window.at_once()), window)
    else:
        best = slid(Maker(folds.BestGoal, (window.is_past,)), window, hold, goal)
    return lower(best, least(hold, window.approach())) if window.low else best


def _is_delayed(window: TickWindow, *operands: Term) -> bool:
    """Whether it is a window that starts at once, as that was some steps ago."""
    return window.is_past and not (window.is_timed or any(x.is_late for x in operands))


def _delayed(margin: Term, window: TickWindow) -> Term:
    code = "{q}.append({3})\n{v} = {q}.popleft() if len({q}) > {1} else -inf"
    return in_window(Machine(code, "{v}"), window, margin)


def rated_until(hold: Term, goal: Term, window: TickWindow, rate: Fraction) -> Term:
    """Whether the window has a goal, on the way to which `hold` meets the rate."""
    if not (window.is_past or window.is_timed):
        return _stream(RatedUntil, [hold, goal], window.low, window.high, rate)
    gain, loss = map(t.constant, (rate.denominator - rate.numerator, -rate.numerator))
    score = t.apply("{0} * {1}", t.choice(hold, gain, loss), duration(window))
    at_goal = t.choice(goal, t.constant(0), t.BOTTOM)
    best = slid(Maker(folds.BestScore, (window.is_past,)), window, score, at_goal)
    if window.low:
        before = slid(Maker(folds.Running, (operator.add, 0)), window.approach(), score)
        best = t.apply("{0} + {1}", best, before)
    return t.apply("{0} >= 0", best)


def duration(window: TickWindow) -> Term:
    """How many ticks a step lasts: until the next, and the last as long as the one before it."""
    if not window.is_timed:
        return t.constant(1)
    gap, pace = _gap_and_pace()
    return t.apply("{0} if {0} == {0} else {1}", following(gap, t.UNKNOWN), pace)


def _gap_and_pace() -> tuple[Term, Term]:
    """The ticks since the step before, and the latest such number that was not 0."""
    gap = t.apply("int({0} - {1})", t.TICK, previous(t.TICK, t.constant(FIRST_TICK)))
    return gap, at_event(gap, t.apply("{0} > 0", gap), t.constant(1), is_past=True)


def weighed(fold: Maker, window: TickWindow, value: Term, trial: Term) -> Term:
    """A fold whose items are a value, the time that it counts for, and how long its step lasts."""
    if not (window.is_timed and window.is_past) or value.is_late or trial.is_late:
        lasting = duration(window)
        return slid(fold, window, value, t.choice(trial, lasting, t.constant(0)), lasting)

    # Only the duration is late, so each row can slide the fold on to the step before it.
    def told(step: str, lasting: str) -> str:
        item = f"({{q}}_1, {lasting} if {{q}}_2 else 0, {lasting})"
        return f"{{v}} = (({step}, {{s}}.push({{q}}_0, {item})),)"

    code = (
        told("now - 1", "{3}") + " if now else ()\n{q}_0, {q}_1, {q}_2, {q}_3 = {0}, {1}, {2}, {4}"
    )
    description = Machine(
        code, "{v}", "{5}()", told("now", "{q}_3"), others=("0",) * 4, is_late=True
    )
    slider = t.constant(Maker(Behind, (fold, window)))
    return t.machine(description, t.TICK, value, trial, *_gap_and_pace(), slider)


def slid(fold: Maker, window: TickWindow, *parts: Term) -> Term:
    """A fold over the window, whose items have these parts."""
    item = t.apply(f"({', '.join(f'{{{i}}}' for i in range(len(parts)))})", *parts)
    slider = Maker(Behind if window.is_past else Ahead, (fold, window))
    if window.is_past and not item.is_late:
        description = Machine("{v} = {s}.push({0}, {1})", "{v}", start="{2}()")
        return t.machine(description, position(window), item, t.constant(slider))
    return _stream(Sliding, [position(window), item], slider)


def _stream(kind: Any, inputs: list[Term], *arguments: Hashable) -> Term:
    """A machine that runs a `Stream`."""
    maker = Maker(kind, arguments)
    news = [f"{{{i}}}" if x.is_late else f"((now, {{{i}}}),)" for i, x in enumerate(inputs)]
    last_news = [f"{{{i}}}" if x.is_late else "()" for i, x in enumerate(inputs)]
    code = f"{{v}} = {{s}}.advance(now, False, {', '.join(news)})"
    closing = f"{{v}} = {{s}}.advance(now, True, {', '.join(last_news)})"
    start = f"{{{len(inputs)}}}().up_to({{last}})"
    description = Machine(code, "{v}", start, closing, ahead=maker().ahead, is_late=True)
    return t.machine(description, *inputs, t.constant(maker))
