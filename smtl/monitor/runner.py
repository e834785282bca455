"""Compiles some formulas, or a value, and takes the rows that the step function hands on."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from math import nan
from typing import Any

from smtl.monitor import obligations
from smtl.monitor import terms as t
from smtl.monitor.clock import Clock, clock_of
from smtl.monitor.codegen import Circuit
from smtl.monitor.doubts import Doubt, GapLevel, Run
from smtl.monitor.lowering import CountedGap, TermLowering
from smtl.monitor.rows import Row, RowReader, may_close
from smtl.monitor.states import Told, copied
from smtl.monitor.stepping import Stepper
from smtl.monitor.terms import Machine, Term, TermOp
from smtl.monitor.windows import FIRST_TICK, window_for
from smtl.semantics.gap_bounds import Gaps
from smtl.syntax import nodes as n
from smtl.syntax.bounds import is_timed
from smtl.syntax.errors import Error
from smtl.syntax.kinds import Kind
from smtl.syntax.traversal import walk
from smtl.traces.names import is_action

_AS_TOLD = 'None if {0} != {0} or {0} == "" else float({0}) if type({0}) is Single else {0}'


@dataclass(frozen=True)
class Task:
    """What a monitor is made from. With `last` = 0 the results are told by root, else by step."""

    roots: tuple[n.Expr, ...]
    last: int
    are_formulas: bool = True
    skips_gaps: bool = True
    optional: Collection[str] = ()
    time: str | None = None


@dataclass
class Backlog:
    """A trace's first rows, to be read again, and their news, told and held back."""

    rows: list[Row] = field(default_factory=list)
    told: Told = field(default_factory=dict)
    untold: Told = field(default_factory=dict)


@dataclass
class Progress:
    """All that a trace's rows have changed, which is what a pickled monitor holds.

    If the latest row may have been the closing one, `closing` is the run in which it was. `held`
    is what only one of the two runs has told: this one, and that.
    """

    run: Run
    now: int = -1
    tick: int = FIRST_TICK
    clock: Clock | None = None
    kinds: dict[str, Kind] = field(default_factory=dict)
    closing: Run | None = None
    held: tuple[Told, Told] = ({}, {})
    backlog: Backlog | None = None
    is_done: bool = False  # nothing more is wanted of the rows
    is_finished: bool = False


class Runner:
    """`step` takes a row, or gives it to `careful`, which is to call `read`."""

    def __init__(self, task: Task, careful: Callable[[Row], Any], board: object = None) -> None:
        self.task, self.reader = task, RowReader(task.roots, task.are_formulas)
        nodes = (node for root in task.roots for node in walk(root))
        timed = [window_for(x, False)[0] for x in nodes if isinstance(x, n.Bounds) and is_timed(x)]
        self.is_timed = bool(timed)
        self._longest = max((x.low if x.is_endless else x.high for x in timed), default=0)
        self.sources: list[dict[int, n.Expr]] = []  # of each root's gaps, by number
        self._numbers: dict[n.Expr, int] = {}
        self._guards: list[Term] = []
        self._is_guarded = True
        lowering = TermLowering(self.reader.sorts, self.reader.blanks)
        reports = [x for key in range(len(task.roots)) for x in self._reports(lowering, key)]
        names = list(self.reader.columns)
        circuit = Circuit(reports, [t.COUNTED, *map(t.given, names)], self._guards)
        self.program = circuit.program
        self._stepper = Stepper(circuit, self.reader, self.is_timed, careful, board)
        self.step = self._stepper.step
        self._actions = [i for i, name in enumerate(names) if is_action(name)]
        self._lacking = [i for i, name in enumerate(names) if n.Name(name) in self._numbers]
        self._computes_gaps = len(self._lacking) < len(self._numbers)
        self.reset()

    def _reports(self, lowering: TermLowering, key: int) -> list[Term]:
        task, root = self.task, self.task.roots[key]
        if not task.are_formulas:
            value = t.apply(_AS_TOLD, lowering.signal(root).value)
            return [obligations.values(value, task.last, key)]

        def lacking(name: str) -> n.Expr:
            is_exempt = name in task.optional or self.reader.sorts.kind(name) is Kind.LABEL
            return n.FALSE if is_exempt else n.TRUE

        def counted(source: n.Expr) -> n.Expr:
            return CountedGap(
                GapLevel.ALL if isinstance(source, n.Name) else GapLevel.COMPUTED, source
            )

        gaps = Gaps(lacking, counted)
        strict = root if task.skips_gaps else gaps.bound(root, hopeful=False)
        reports = [obligations.reports(lowering.signal(strict).rails.true, task.last, key)]
        self.sources.append({})
        for source, where in gaps.sources.items():
            number = self._numbers.setdefault(source, len(self._numbers))
            self.sources[-1][number] = source
            if not (gap := lowering.signal(where).rails.true).is_late:
                reports.append(
                    t.machine(Machine("if {0}: told[{1}] = 1"), gap, t.constant(~number))
                )
            if not isinstance(source, n.Name):
                self._guard(t.is_unknown(lowering.signal(source).value))
        return reports

    def _guard(self, is_gap: Term) -> None:
        """Lets the step function see a computed gap before it has changed its state, if it can."""
        parts = t.in_order([is_gap], t.present_operands)
        if is_gap.is_late or any(part.op is TermOp.MACHINE for part in parts):
            self._is_guarded = False
        else:
            self._guards.append(is_gap)

    def reset(self) -> None:
        self.start_over({}, None)

    def start_over(self, kinds: Mapping[str, Kind], clock: Clock | None) -> None:
        """Goes back to before the first row, with this much known."""
        run = Run(self.program.start(), is_eager=self.task.last == 0)
        self.restore(Progress(run, clock=clock, kinds=dict(kinds)))

    def keep(self, backlog: Backlog | None) -> None:
        """While there is a backlog, every row goes the careful way."""
        self.progress.backlog = backlog
        self._allow()

    def saved(self) -> Progress:
        progress = self.progress
        progress.now, progress.tick, progress.run.state = self._stepper.save()
        progress.kinds = self.reader.kinds
        return progress

    def restore(self, progress: Progress) -> None:
        self.progress = progress
        self.reader.restart(progress.kinds)
        if progress.clock:
            self._stepper.follow(progress.clock, self._longest)
        self._hand_back()

    def stop(self) -> None:
        """From now on rows are only checked and counted."""
        self.progress.is_done = True
        self.keep(None)

    def read(self, row: Row) -> Told:
        """What any row settles. One that is refused changes nothing."""
        progress = self.saved()
        if progress.is_finished:
            raise Error("this trace is finished", hint="call reset() to start on another")
        if not hasattr(row, "keys"):
            raise Error(f"a row maps names to values, and this is of type {type(row).__name__}")
        clock, tick = self._time_of(row) if self.is_timed else (None, 0)
        values = self.reader.read(row)
        if clock and not progress.clock:
            self._stepper.follow(clock, self._longest)
        progress.now, progress.tick, progress.clock = progress.now + 1, tick, clock
        news = {} if progress.is_done else self._advance(values, row)
        self._hand_back()
        return news

    def peek(self, row: Row) -> Told:
        """What a row in mid-trace would settle. It is not taken."""
        progress = self.saved()
        tick, now = self._time_of(row)[1] if self.is_timed else 0, progress.now + 1
        state, values = copied(progress.run.state), self.reader.read(row)
        return self.program.advance(state, now, tick, GapLevel.NONE, *values)

    def finish(self) -> Told:
        """What the end of the trace settles."""
        progress = self.saved()
        is_over, progress.is_finished = progress.is_finished or progress.is_done, True
        self._allow()
        if is_over:
            return {}
        run, news = progress.closing or progress.run, progress.held[1]
        if progress.now < 0:  # as in `load`, no steps are one closing row with every value missing
            values = self._as_closing(list(map(self.reader.blank, self.reader.columns)))
            news = run.advance(self.program, 0, FIRST_TICK, values, GapLevel.NONE)
        return news | run.close(self.program, max(0, progress.now))

    def _time_of(self, row: Row) -> tuple[Clock, int]:
        progress = self.progress
        clock = progress.clock or clock_of(row, self.task.time)
        tick = clock.tick(row.get(clock.name))
        if tick < progress.tick:
            raise Error(f"the clock {clock.name} runs backwards at step {progress.now + 1}")
        return clock, tick

    def _advance(self, values: list[Any], row: Row) -> Told:
        progress, has_gap = self.progress, any(values[i] != values[i] for i in self._lacking)
        earlier, progress.closing, progress.held = progress.held[0], None, ({}, {})
        step = self.program, progress.now, progress.tick
        counted = GapLevel.COMPUTED if self._computes_gaps else GapLevel.NONE
        if (has_gap or any(values[i] == "" for i in self._actions)) and may_close(row):
            progress.closing = progress.run.copy()
        news = progress.run.advance(*step, values, GapLevel.ALL if has_gap else counted)
        if progress.closing:
            other = progress.closing.advance(*step, self._as_closing(values), counted)
            news, progress.held = agreed(news, other), (news, other)
        return earlier | news

    def _as_closing(self, values: list[Any]) -> list[Any]:
        """On the closing row an empty action is unknown."""
        return [nan if x == "" and i in self._actions else x for i, x in enumerate(values)]

    def _hand_back(self) -> None:
        progress = self.progress
        self._stepper.load(progress.now, progress.tick, progress.run.state)
        self._allow()

    def _allow(self) -> None:
        progress = self.progress
        is_single = progress.run.twin is None and progress.closing is None and self._is_guarded
        is_ready = not progress.is_finished and (bool(progress.clock) or not self.is_timed)
        is_ready = is_ready and progress.backlog is None and not self.reader.awaits_units
        self._stepper.allow(
            is_ready and is_single and not progress.is_done, is_ready and progress.is_done
        )


def agreed(own: Told, other: Told) -> Told:
    """Takes from the news of two runs what both tell, and returns it."""
    keys = sorted(key for key in own.keys() & other.keys() if is_same(own[key], other[key]))
    for key in keys:
        del other[key]
    return {key: own.pop(key) for key in keys}


def is_same(a: Any, b: Any) -> bool:
    """Whether two runs tell the same."""
    return bool(a == b) or (isinstance(a, Doubt) and isinstance(b, Doubt))
