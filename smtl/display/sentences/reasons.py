"""Why a formula holds or fails along one trace, in one sentence."""

from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

import numpy as np

from smtl.analysis.explaining.witnesses import FALSE, TRUE, UNKNOWN, Evidence, Truths, operands_of
from smtl.display.sentences.readings import LONGEST, STATES, Readings, named, short
from smtl.engine.rows import column_of
from smtl.feedback import counted
from smtl.syntax import nodes as n
from smtl.syntax.bounds import UNITS, is_timed
from smtl.syntax.functions import FUNCTIONS
from smtl.syntax.traversal import walk
from smtl.traces.clock_units import SECOND
from smtl.traces.columns import Indices

MOST_PARTS = 4  # of a chain


@dataclass(frozen=True)
class Reasons:
    """Follows the evidence from a formula down to the step and the atom that decide it."""

    evidence: Evidence

    def verdict(self, formula: n.Expr) -> tuple[int, str]:
        """The step to look at, and a sentence that starts with "holds" or "fails"."""
        word = "holds" if self._signal(formula)[0] == TRUE else "fails"
        node, step, values = self._narrowest(formula, 0)
        is_about_all = step == 0 and _is_about_all(node)
        place = "" if is_about_all else f" at step {step:,}"
        if step and (bounds := next(filter(_is_timed, walk(formula)), None)):
            place += f" ({_lasting(self.evidence.trace.times[step], bounds)} in)"
        sentence = f"{word}{place}{f' for {values}' * bool(values)}: {self._why(node, step, step)}"
        if is_about_all and len(sources := Readings(self.evidence).sources(node, step)):
            return int(sources[-1]), sentence
        return step, sentence

    def _signal(self, node: n.Expr) -> Truths:
        return self.evidence.signal(node)

    def _marks(self, node: n.Expr, step: int) -> list[Indices]:
        return list(map(np.flatnonzero, self.evidence.deciding(node, self.evidence.only(step))))

    def _narrowest(self, node: n.Expr, step: int) -> tuple[n.Expr, int, str]:
        """The part that settles the node, its step, and the values of the variables on the way."""
        values = []
        while True:
            if isinstance(node, n.Quantifier) and (found := self.evidence.instance(node, step)):
                others = f" (and {counted(found.others, 'other value')})" * bool(found.others)
                values.append(f"{node.variable} = {short(found.value)}{others}")
                node = found.body
            elif narrowed := self._narrowed(node, step):
                node, step = narrowed
            else:
                return node, step, ", ".join(values)

    def _narrowed(self, node: n.Expr, step: int) -> tuple[n.Expr, int] | None:
        """One operand at one step, where that alone settles the node."""
        value = self._signal(node)[step]
        match node:
            case n.Not(operand):
                return operand, step
            case n.Chain(operands) if value == (FALSE if isinstance(node, n.And) else TRUE):
                return next(o for o in operands if self._signal(o)[step] == value), step
            case n.Window("F" | "O" | "G" | "H" as op, _, bounds) if not (bounds and bounds.rate):
                if value != (TRUE if op in "FO" else FALSE):
                    return None
            case n.Shift():
                pass
            case _:
                return None
        (steps,) = self._marks(node, step)
        return (node.operand, int(steps[0])) if len(steps) else None

    def _why(self, node: n.Expr, step: int, focus: int) -> str:
        node, step, values = self._narrowest(node, step)
        return f"for {values}, " * bool(values) + self._told(node, step, focus)

    def _told(self, node: n.Expr, step: int, focus: int) -> str:
        value, there = self._signal(node)[step], f" at step {step:,}" * (step != focus)
        match node:
            case n.Implies(left, _) if self._signal(left)[step] == FALSE:
                return self._why(left, step, focus)
            case n.Chain() | n.Implies() | n.Iff() if node.size <= LONGEST:
                operands = operands_of(node)
                parts = dict.fromkeys(self._why(o, step, focus) for o in operands[:MOST_PARTS])
                more = ["so on"] * (len(operands) > MOST_PARTS)
                return ", and ".join([*parts, *more])
            case n.Shift():
                side = "before" if node.operator.is_past else "after"
                return f"there is no step {side} step {step:,}"
            case n.Window("F" | "O" | "G" | "H"):
                return self._window(node, step, focus)
            case n.Until("U" | "S" | "R" | "W"):
                return self._until(node, step)
            case n.Quantifier() if value != UNKNOWN:
                return self._for_all_values(node, there)
            case n.Chain() | n.Implies() | n.Iff() | n.Temporal() | n.Quantifier():
                return f"{named(node)} {STATES[value]}{there}"
        return Readings(self.evidence).told(node, step, there)

    def _for_all_values(self, node: n.Quantifier, there: str) -> str:
        count = column_of(self.evidence.trace, node.domain).to_series().drop_nulls().n_unique()
        if not count:
            return f"{node.domain} has no value in this trace"
        values = f"the {count:,} values" if count > 1 else "the one value"
        share = ("each of " * (count > 1)) if node.op == "forall" else "none of " * (count > 1)
        verb = "holds" if node.op == "forall" or count > 1 else "does not hold"
        return f"{named(node.body)} {verb}{there} for {share}{values} of {node.domain}"

    def _window(self, node: n.Window, step: int, focus: int) -> str:
        timeline, steps = self.evidence.timeline(node), self._marks(node, step)[-1]
        if not len(steps):
            return self._empty(node, step)
        operand, *condition = operands_of(node)
        signal, span, cut = self._signal(operand)[steps], _span(steps), self._cut(node, step)
        if condition:
            trials = steps[(self._signal(condition[0])[steps] == TRUE) & (signal != UNKNOWN)]
            where = f"where {named(condition[0])} holds"
            if not len(trials):
                return f"there is no step {span} {where} and {named(operand)} is known"
            return self._share(node, operand, trials, f"{span} {where}")
        if timeline.rate:
            start = f"up to step {steps[-1]:,}" if timeline.is_past else f"from step {steps[0]:,}"
            return self._share(node, operand, steps, start, timeline.length_at(step)) + cut
        if node.op in "FO":
            return self._never(node, step, span, step == focus) + (cut or self._late(node, step))
        if isinstance(operand, n.Implies) and (signal == TRUE).all():
            cause, effect = named(operand.left), named(operand.right)
            if not (count := int((self._signal(operand.left)[steps] == TRUE).sum())):
                return f"{cause} never holds {span}, so nothing is required"
            return f"{cause} holds at {counted(count, 'step')} {span}, and at each so does {effect}"
        known = " where it is known" * bool((signal == UNKNOWN).any())
        return f"{named(operand)} holds at every step {span}{known}"

    def _never(self, node: n.Window, step: int, span: str, is_focus: bool) -> str:
        timeline, operand = self.evidence.timeline(node), named(node.operand)
        is_deadline = not (timeline.is_past or timeline.low) and step > 0 and is_focus
        if not (is_deadline and node.bounds and timeline.high):
            return f"{operand} never holds {span}"
        limit = node.bounds.high if _is_timed(node.bounds) else counted(timeline.high, "step")
        return f"{operand} does not follow within {limit}"

    def _empty(self, node: n.Window | n.Until, step: int) -> str:
        fault = "has no step in it" if _is_timed(node.bounds) else "lies outside the trace"
        return f"the window of {named(node)} at step {step:,} {fault}"

    def _cut(self, node: n.Window, step: int) -> str:
        """A remark, if the trace stops short of the window's end."""
        timeline = self.evidence.timeline(node)
        left = abs(timeline.clock[0 if timeline.is_past else -1] - timeline.clock[step])
        if timeline.high is None or left >= timeline.high:
            return ""
        if timeline.is_past:
            return " (the trace starts before the window does)"
        return f" (the trace ends at step {self.evidence.trace.steps - 1:,})"

    def _late(self, node: n.Window, step: int) -> str:
        """For a missed deadline on the clock, by when it is met: a timeline shows only steps."""
        timeline, steps = self.evidence.timeline(node), self._signal(node.operand) == TRUE
        if not node.bounds or not _is_timed(node.bounds) or timeline.high is None:
            return ""
        delays = (timeline.clock[steps] - timeline.clock[step]) * (-1 if timeline.is_past else 1)
        if not len(late := delays[delays > timeline.high]):
            return ""
        delay = _lasting(late.min(), node.bounds)
        return (
            f" (it last did {delay} before)" if timeline.is_past else f" (it comes after {delay})"
        )

    def _share(
        self, node: n.Window | n.Until, part: n.Expr, steps: Indices, where: str, whole: int = 0
    ) -> str:
        """How much of `whole`, or else of the steps' own time, `part` holds for."""
        timeline = self.evidence.timeline(node)
        assert node.bounds
        assert timeline.rate
        lasting = timeline.durations[steps]
        hits, whole = (
            int(lasting[self._signal(part)[steps] == TRUE].sum()),
            whole or int(lasting.sum()),
        )
        needed = -(-timeline.rate * whole // 1)
        if _is_timed(node.bounds):
            found, total, wanted = (_lasting(x, node.bounds) for x in (hits, whole, needed))
            found = f"for {found}"
        else:
            found, total, wanted = f"at {hits:,}", counted(whole, "step"), f"{needed:,}"
        lack = f", short of the {wanted} that make {_percent(timeline.rate)}" * (hits < needed)
        return f"{named(part)} holds {found} of the {total} {where}{lack}"

    def _until(self, node: n.Until, step: int) -> str:
        left, right, rate = named(node.left), named(node.right), self.evidence.timeline(node).rate
        held, awaited = self._marks(node, step)
        holds = self._signal(node)[step] == TRUE
        sign = -1 if node.op == "R" else 1
        hold, goal = (sign * self._signal(side) for side in (node.left, node.right))
        if not len(awaited) and (rate or not (hold[held] == FALSE).any()):
            return self._empty(node, step)
        arrives = bool((goal[awaited] == TRUE).any())
        if rate and arrives and not holds:
            return (
                f"{right} holds at some step {_span(awaited)}, but {left} does not hold at "
                f"{_percent(rate)} of the {'time' if _is_timed(node.bounds) else 'steps'} "
                f"between step {step:,} and any such step"
            )
        if arrives:
            arrival = f"{right} {STATES[sign]} at step {awaited[0]:,}"
            if not len(held):
                return arrival
            if rate:
                return f"{arrival}, and {self._share(node, node.left, held, _span(held))}"
            return f"{arrival}, and {left} never {'holds' if sign < 0 else 'fails'} {_span(held)}"
        never = f"{right} never {'fails' if sign < 0 else 'holds'}"
        if len(broken := held[hold[held] == FALSE]) and not rate:
            broke = f"{left} {STATES[-sign]} at step {broken[0]:,}"
            return f"{broke}, and {never} {_span(awaited)}" if len(awaited) else broke
        if node.op == "W":
            return f"{left} never fails {_span(held)}"
        return f"{never} {_span(awaited)}"


def _is_about_all(node: n.Expr) -> bool:
    """Whether at step 0 it speaks of the trace, and not of that step."""
    return isinstance(node, n.Window | n.Until | n.Chain | n.Quantifier) or any(
        isinstance(part, n.Call) and (FUNCTIONS[part.name].aggregate or part.name == "margin")
        for part in walk(node)
    )


def _is_timed(node: n.Node | None) -> bool:
    return isinstance(node, n.Bounds) and is_timed(node)


def _lasting(nanoseconds: int, bounds: n.Node) -> str:
    """In the unit of the bounds if that is seconds or less, and else as in "2h 30min 5s"."""
    unit = max((x.unit for x in walk(bounds) if isinstance(x, n.Duration)), key=UNITS.__getitem__)
    left, parts = Decimal(int(nanoseconds)) / SECOND, []
    for larger in ("d", "h", "min") if UNITS[unit] > 1 else ():
        count, left = divmod(left, UNITS[larger])
        parts += [f"{count}{larger}"] * bool(count)
    unit = min(unit, "s", key=UNITS.__getitem__)
    if left or not parts:
        parts.append(f"{(left / UNITS[unit]).normalize():f}{unit}")
    return " ".join(parts)


def _span(steps: Indices) -> str:
    first, last = steps[0], steps[-1]
    return f"at step {first:,}" if first == last else f"from step {first:,} to {last:,}"


def _percent(rate: Fraction) -> str:
    return f"{float(100 * rate):g}%"
